import click

from heyaira.cli.client import Client, server_url, uses_embedded_stack
from heyaira.cli.mcp_clients import CONFIGURED, HOSTED, McpClient
from heyaira.cli.options import project_option
from heyaira.cli.output import json_option, print_json, say, tell
from heyaira.home import Home
from heyaira.stack import control
from workflow.protocol.errors import BadInput


@click.command()
@click.argument("name", metavar="CLIENT", type=click.Choice([*CONFIGURED, *HOSTED], case_sensitive=False))
@click.option("--print", "only_print", is_flag=True, help="Print the entry instead of saving it.")
@click.option("--public-url", metavar="URL", help="For chatgpt and claude: the HTTPS address of this server.")
@project_option
@json_option
def connect(name: str, only_print: bool, public_url: str | None, project: str | None, as_json: bool) -> None:
    """Let an MCP client create and follow tasks.

    For claude-code, codex, cursor and vscode, this adds a server named heyaira, with a new operator's token,
    to your own configuration of that client, and keeps all else in it. For chatgpt and claude, which call
    from their makers' machines and log in by OAuth, it prints the steps.

    \b
      heyaira connect claude-code
      heyaira connect chatgpt --public-url https://heyaira.example.com
    """
    if name in CONFIGURED:
        _configure(CONFIGURED[name], only_print, project, as_json)
        return
    url, steps = _steps(name, public_url and server_url(public_url))
    if as_json:
        print_json({"client": name, "url": url, "steps": steps})
        return
    for number, step in enumerate(steps, 1):
        say(f"{number}. {step}")
    if name == "claude":
        tell("For Claude Code, run `heyaira connect claude-code` instead.")


def _configure(target: McpClient, only_print: bool, project: str | None, as_json: bool) -> None:
    if not only_print:
        target.edited("", "")  # A trial, before a token exists that nobody would hold.
    if uses_embedded_stack():
        control.up(Home.current(), announce=tell)
    client = Client.configured()
    created = client.post("tokens", {"name": target.title, "project": project})
    url, entry = f"{client.url}/mcp", None
    if only_print:
        entry = target.entry(url, created["token"])
    else:
        target.add(url, created["token"])
    if as_json:
        print_json(
            {"url": url, "file": str(target.file), "expires_at": created["expires_at"], "entry": entry}
        )
    elif entry:
        tell(f"Add this to {target.file}:")
        say(entry, newline=False)
    else:
        say(f"Added {url} to {target.file}. Restart {target.title}, then ask it for the project overview.")
    if created["expires_at"]:
        tell(f"The token lasts until {created['expires_at'][:10]}. Run this again for a new one.")


def _steps(name: str, public_url: str | None) -> tuple[str, list[str]]:
    if public_url and not public_url.startswith("https:"):
        raise BadInput("--public-url must start with https://.", field="public_url")
    steps = []
    if uses_embedded_stack():
        running = control.current(Home.current())
        serving = running.public_url if running and running.public_url.startswith("https:") else None
        public_url = public_url or serving or "https://YOUR-ADDRESS"
        if public_url != serving:
            steps = [
                f"Put an HTTPS tunnel or proxy in front of {running.url if running else 'the stack'}.",
                f"Tell the stack its address: heyaira down && heyaira up --detach --public-url {public_url}",
            ]
    elif not (public_url := public_url or Client.configured().url).startswith("https:"):
        raise BadInput(f"{public_url} is not an HTTPS address. Give the server's --public-url.")
    url = f"{public_url}/mcp"
    return url, [
        *steps,
        "Run `heyaira open`, so that your browser is logged in to HeyAira.",
        *(step.format(url=url) for step in HOSTED[name]),
        "Allow the access on the page that HeyAira shows, then ask for the project overview in a new chat.",
    ]
