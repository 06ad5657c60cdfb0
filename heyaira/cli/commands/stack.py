import signal
import sys

import click

from heyaira.cli.client import Client, server_url, uses_embedded_stack
from heyaira.cli.exits import Exit
from heyaira.cli.output import Json, json_option, print_json, report, say, styled, tell
from heyaira.home import Home
from heyaira.stack import control
from heyaira.stack.launch import Launch
from heyaira.stack.pids import SUPERVISOR, PidFile, running


@click.command()
@click.option("--detach", "-d", is_flag=True, help="Return once all is ready, and leave it running.")
@click.option("--port", type=click.IntRange(1, 65535), help="On loopback. Default: the last one used here.")
@click.option("--public-url", metavar="URL", help="The address of a tunnel or proxy in front of it.")
@json_option
def up(detach: bool, port: int | None, public_url: str | None, as_json: bool) -> None:
    """Start Postgres, Redis, the server and the local Bridge, and restart any that dies."""
    from bridge.home import BridgeHome
    from bridge.policy.file import load_policy

    home = Home.current()
    load_policy(BridgeHome(home.path))  # The Bridge would allow nothing, and say why only in its log.
    was_running = control.current(home)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    control.up(home, port=port, public_url=public_url and server_url(public_url), announce=tell)
    stays = not detach and not was_running
    try:
        _print_status(home, as_json)
        tell("Next: `heyaira open`. " + ("Ctrl-C stops it." if stays else "`heyaira down` stops it."))
        if stays:
            if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As under nohup.
                signal.signal(signal.SIGHUP, signal.default_int_handler)
            PidFile(home, SUPERVISOR).await_end()
    except KeyboardInterrupt:
        if stays:
            control.down(home)


@click.command()
@json_option
def down(as_json: bool) -> None:
    """Stop the embedded stack. A task that is running blocks as interrupted, and its work is kept."""
    stopped = control.down(Home.current())
    report({"stopped": stopped}, as_json, "Stopped." if stopped else "The stack is not running.")


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the embedded stack's addresses and processes. Exits 3 if it is not running."""
    if not _print_status(Home.current(), as_json):
        sys.exit(Exit.UNREACHABLE)


@click.command("open")
@json_option
def open_(as_json: bool) -> None:
    """Open the Work Center in a browser, logged in by a link that works once."""
    if uses_embedded_stack():
        control.up(Home.current(), announce=tell)
    url = Client.configured().post("login-links")["url"]
    report({"url": url}, as_json, url)
    if sys.stdout.isatty() and not as_json:
        click.launch(url)


def _print_status(home: Home, as_json: bool) -> bool:
    document: Json = {"url": None, "mcp_url": None, "processes": {}, "home": str(home.path)}
    if settings := control.current(home):
        ours = (*Launch(home, settings).embedded, "web", "worker", "bridge")
        pids = {name: pid for name, pid in running(home).items() if name in ours}
        document |= {"url": settings.url, "mcp_url": f"{settings.public_url}/mcp", "processes": pids}
    if as_json:
        print_json(document)
    elif not settings:
        say("The stack is not running. Start it with `heyaira up --detach`.")
    else:
        say(f"{'Work Center':13}{settings.public_url}")
        say(f"{'MCP':13}{document['mcp_url']}")
        say(f"{'Logs':13}{home.log(SUPERVISOR).parent}")
        for name, pid in pids.items():
            say(f"{name:13}", f"running, pid {pid}" if pid else styled("restarting", "yellow"))
    return settings is not None
