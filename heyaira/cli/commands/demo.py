import shlex
import sys
from contextlib import nullcontext, redirect_stdout, suppress
from pathlib import Path

import click

from heyaira.cli import command_line
from heyaira.cli.client import Client
from heyaira.cli.exits import Exit
from heyaira.cli.output import json_option, print_json, say, styled
from heyaira.demo.stage import VERIFIER, WORKER, staged

GOAL = "Splitting a bill must not lose cents"
CHECK = "python3 -m unittest discover -s tests"
READING_SECONDS = 0.8


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Watch a task's whole way on a sample repository: wrong work, rejection, correction, acceptance.

    The agents are synthetic: scripts, not models. All else is real, and lives in a throwaway home. On a
    terminal, the Work Center stays open until Ctrl-C.
    """
    watched = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    with staged(READING_SECONDS if watched else 0) as folder:
        client = Client.configured()
        with redirect_stdout(sys.stderr) if as_json else nullcontext():
            accepted = _play(client, folder / "receipt.json")
        if as_json:
            print_json(client.get("tasks/1"))
        if watched:
            _keep_open(client)
    sys.exit(Exit.OK if accepted else Exit.NOT_DONE)


def _play(client: Client, receipt: Path) -> bool:
    _narrate(
        "A sample repository has a bug and a failing test. Both agents are synthetic: scripts, not models."
    )
    _narrate("The worker will first skip the test and claim success.", first=False)
    run = ["run", GOAL, "--check", CHECK, "--agent", WORKER, "--verifier", VERIFIER]
    if client.get("overview")["nodes"][0]["sandbox"] == "none":
        _narrate("No sandbox works here (see `heyaira doctor`), so these two scripts run without one.")
        run.append("--no-sandbox")
    if not _type(*run):
        return False
    _narrate("The skipped test was rejected although the check exited 0. This is what was accepted:")
    _type("diff", "1")
    _narrate("The signed receipt binds the criteria to that exact commit. Anyone can check it offline:")
    with receipt.open("w", encoding="utf-8") as file, redirect_stdout(file):
        _invoke("receipt", "show", "1", "--json")
    verified = _type("receipt", "verify", "../receipt.json", "--repo", ".")
    _narrate('Now in a repository of your own: heyaira run "GOAL" --check "COMMAND"')
    return verified


def _keep_open(client: Client) -> None:
    _narrate("The Work Center is open until Ctrl-C. This link logs you in once; Enter prints a new one.")
    with suppress(KeyboardInterrupt):
        say(client.post("login-links")["url"])
        for _ in sys.stdin:
            say(client.post("login-links")["url"])


def _narrate(text: str, *, first: bool = True) -> None:
    say("\n" * first, styled(text, "magenta"))


def _type(*arguments: str) -> bool:
    say("\n", styled(f"$ heyaira {shlex.join(arguments)}", bold=True))
    return _invoke(*arguments)


def _invoke(*arguments: str) -> bool:
    try:
        command_line.main(arguments, "heyaira", standalone_mode=False)
    except SystemExit as ended:
        if ended.code in (Exit.INTERRUPTED, Exit.BROKEN_PIPE):
            raise
        return not ended.code
    return True
