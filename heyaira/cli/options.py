"""Arguments and options that several commands share."""

import os
from pathlib import Path

import click

from workflow.protocol.errors import BadInput


def require_text(given: str, what: str) -> None:
    """The system hands over any bytes, but requests and the policy hold only text."""
    try:
        given.encode()
    except UnicodeEncodeError:
        raise BadInput(f"{what} {os.fsencode(given)[:100]!r} is not UTF-8.") from None


def _task_id(text: str) -> int:
    if not (text.isascii() and text.removeprefix("#").isdigit() and len(text) < 16):
        raise ValueError(f"'{text}' is not a task's number, such as 12.")
    return int(text.removeprefix("#"))


TASK_ID = click.types.FuncParamType(_task_id)
FILE = click.Path(dir_okay=False, path_type=Path)

task_argument = click.argument("task_id", metavar="ID", type=TASK_ID)
project_option = click.option(
    "--project", envvar="HEYAIRA_PROJECT", metavar="NAME", help="Needed only if you are in several."
)
version_option = click.option(
    "--version", type=int, metavar="N", help="Refuse if the task has changed since this version."
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="Stop waiting then, with exit code 124. The task goes on.",
)
