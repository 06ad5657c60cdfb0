"""Commands for a node. Each imports the Bridge only when it runs, which keeps `--help` quick."""

import logging
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from bridge.home import BridgeHome, write_privately
from heyaira.cli.output import json_option, report, say, tell
from heyaira.cli.repository import GitRefused, git
from heyaira.home import Home
from workflow.protocol.errors import BadInput, Conflict, Unavailable


def _home() -> BridgeHome:
    return BridgeHome(Home.current().create().path)


@click.group()
def bridge() -> None:
    """Run agents on this machine, for a server elsewhere."""


@bridge.command()
@click.argument("url")
@click.argument("code")
@click.option("--replace", is_flag=True, help="Give up the node that this home is enrolled as.")
@json_option
def enroll(url: str, code: str, replace: bool, as_json: bool) -> None:
    """Join a server, with the code from `heyaira node add`. The new node allows nothing.

    \b
      heyaira bridge enroll https://heyaira.example.com CODE
    """
    from bridge import link

    home = _home()
    if home.credentials_file.exists() and not replace:
        raise Conflict(f"{home.root} is a node already. Set another HEYAIRA_HOME, or pass --replace.")
    membership = link.enroll(home, url, code)
    report({"name": membership.name, "url": membership.url}, as_json, f"Enrolled as node {membership.name}.")
    tell("Next: heyaira bridge allow PATH --runtime claude, then heyaira bridge run")


@bridge.command()
@click.argument("path", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--runtime", "runtimes", multiple=True, help="An agent that may work here. Repeats.")
@click.option("--workspace", metavar="NAME", help="Its name on the server. Default: the folder's.")
@click.option("--project", metavar="NAME", default="default", show_default=True)
@click.option("--setup", metavar="CMD", help="Runs in each checkout. Default: from the lock file.")
@click.option("--copy", multiple=True, metavar="PATH", help="An untracked file that checkouts need. Repeats.")
@click.option("--env", multiple=True, metavar="NAME", help="A variable to let through. Repeats.")
@json_option
def allow(path: Path, as_json: bool, **options: Any) -> None:
    """Let the server have agents work on the repository at PATH, or change its settings.

    \b
      heyaira bridge allow ~/src/shop --runtime claude --copy .env
    """
    from bridge.conventions import usual_setup
    from bridge.local import publish_policy
    from bridge.policy import allow as policy
    from bridge.policy.file import load_policy

    home, root = _home(), _top_folder(path)
    if not options["runtimes"] and not policy.workspace_at(load_policy(home), root, options["project"]):
        raise click.UsageError("A new workspace needs a --runtime, such as claude.")
    allowed = policy.allow(home, policy.Allowance(root, first_setup=usual_setup(root, "."), **options))
    said = f"Workspace {allowed.name}: {'; '.join(allowed.changes) or 'allowed already'}."
    report({"workspace": allowed.name, "changes": allowed.changes}, as_json, said)
    tell(f"The policy is in {home.policy_file}.")
    if home.credentials_file.exists():
        with suppress(Unavailable):  # The Bridge reports it as soon as the server answers.
            publish_policy(home)


def _top_folder(path: Path) -> Path:
    try:
        return Path(git(path, "rev-parse", "--show-toplevel")).resolve()
    except GitRefused as error:
        raise BadInput(f"{path} is not a Git checkout. {error.message}", field="path") from None


@bridge.command()
def run() -> None:
    """Run this node's Bridge in the foreground. On Ctrl-C it stops its agents and keeps their work."""
    from bridge.daemon.main import run_bridge

    def ready() -> None:
        if flag := os.environ.get("HEYAIRA_READY_FILE"):
            Path(flag).touch()

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    run_bridge(_home(), ready)


@bridge.command()
@click.option("--print", "only_print", is_flag=True, help="Print the service's file, and change nothing.")
@click.option("--remove", is_flag=True, help="Stop the service and delete its file.")
def service(only_print: bool, remove: bool) -> None:
    """Keep the Bridge running, as a systemd or launchd service of this user.

    The service gets this shell's PATH and the variables that the policy allows.
    """
    from bridge.link import load_membership
    from bridge.local import variables_named
    from bridge.policy.file import load_policy
    from bridge.sandbox.environment import allowed_environment
    from bridge.service import launchd_service, systemd_service

    home = _home()
    policy = load_policy(home)
    command = [sys.executable, "-EP", "-m", "heyaira", "bridge", "run"]
    variables = allowed_environment(os.environ, variables_named(policy, policy.workspaces.values()))
    variables["HEYAIRA_HOME"] = str(home.root)
    if sys.platform == "darwin":
        unit = launchd_service(home, command, variables, Path.home(), os.getuid())
    else:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        unit = systemd_service(home, command, variables, config)
    if only_print:
        say(unit.text, newline=False)
        return
    if not remove:
        load_membership(home)
    if unit.path.exists():
        _control(unit.stop)
        unit.path.unlink()
    if remove:
        say("The Bridge's service is removed.")
        return
    unit.path.parent.mkdir(parents=True, exist_ok=True)
    write_privately(unit.path, unit.text)
    if problem := _control(unit.start):
        unit.path.unlink()
        raise BadInput(
            f"{problem} Start `heyaira bridge run` some other way; --print shows the service's file."
        )
    say(f"The Bridge runs as a service: {unit.path}")
    tell(f"Its log: {unit.logs}")


def _control(commands: list[list[str]]) -> str | None:
    """What went wrong, if anything."""
    for command in commands:
        try:
            result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        except FileNotFoundError:
            return f"This machine has no {command[0]}."
        if result.returncode:
            return f"`{shlex.join(command)}` failed: {result.stderr.strip().rstrip('.')}."
    return None
