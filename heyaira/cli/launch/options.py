"""The options that say who does the work, and where."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import click

from heyaira.cli.options import TASK_ID, project_option
from workflow.protocol.errors import BadInput

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = [
    click.option(
        "--agent",
        metavar="RUNTIME[:MODEL]",
        help="claude, codex, gemini, opencode, or one from bridge.toml. "
        "Default: the one last used here, else the only one installed.",
    ),
    click.option(
        "--verifier",
        metavar="RUNTIME[:MODEL]|none",
        help="Default: the agent's runtime, in a new session. With none, or a custom program and no review "
        "to make, commands alone decide.",
    ),
    click.option("--agent-command", metavar="CMD", help="Any program as the agent, by `sh -c`."),
    click.option("--verifier-command", metavar="CMD", help="Any program as the verifier, by `sh -c`."),
    click.option(
        "--setup",
        metavar="CMD",
        help="Runs in each checkout; saved in the policy. Default: from the lock file. '' removes it.",
    ),
    click.option(
        "--copy", multiple=True, metavar="PATH", help="An untracked file that checkouts need; saved. Repeats."
    ),
    click.option("--env", multiple=True, metavar="NAME", help="A variable to let through; saved. Repeats."),
    click.option("--no-sandbox", is_flag=True, help="Run this work alone without the sandbox."),
    click.option("--after", multiple=True, type=TASK_ID, metavar="ID", help="Build on this task. Repeats."),
    click.option("--base", metavar="REF", help="Start from this branch or commit instead of HEAD."),
    click.option(
        "--node", metavar="NAME", help="Default: this machine, or the only node with the workspace."
    ),
    click.option("--workspace", metavar="NAME", help="Default: the repository's folder name."),
    project_option,
]


def launch_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class LaunchOptions:
    agent: str | None = None
    verifier: str | None = None
    agent_command: str | None = None
    verifier_command: str | None = None
    setup: str | None = None
    copy: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    no_sandbox: bool = False
    after: tuple[int, ...] = ()
    base: str | None = None
    node: str | None = None
    workspace: str | None = None
    project: str | None = None

    def __post_init__(self) -> None:
        for role in ("agent", "verifier"):
            if getattr(self, role) is not None and getattr(self, f"{role}_command") is not None:
                raise BadInput(f"Give --{role} or --{role}-command, not both.")
        for field in fields(self):
            value = getattr(self, field.name)
            # Most often a shell variable that is not set. A default in its place would be a surprise.
            if isinstance(value, str) and not value.strip() and field.name != "setup":
                raise BadInput(f"{_flag(field.name)} must not be blank.")

    @property
    def local_only(self) -> list[str]:
        """Those of the given options that only this machine's own Bridge may be told."""
        names = ("agent_command", "verifier_command", "setup", "copy", "env", "no_sandbox")
        return [_flag(name) for name in names if getattr(self, name) not in (None, (), False)]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
