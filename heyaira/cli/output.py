"""Results go to stdout and progress to stderr. No text reaches either as a terminal's control sequence."""

import json
import os
import sys
from typing import Any

import click

from workflow.protocol.terminal import inert, plain

Json = dict[str, Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def folded(line: str, column: int) -> str:
    """A line that starts at `column`. On a terminal it breaks between words, and goes on in that column."""
    if not sys.stdout.isatty():
        return line
    import shutil
    import textwrap

    room = max(shutil.get_terminal_size().columns - column, 20)
    return ("\n" + " " * column).join(
        textwrap.wrap(line, room, break_long_words=False, break_on_hyphens=False)
    )


class Styled(str):
    """Text that is inert already, and may hold our own colours."""


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> Styled:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return Styled(inert(text))
    return Styled(click.style(inert(text), fg=colour, bold=bold or None, dim=dim or None))


def joined(*parts: str) -> Styled:
    return Styled("".join(part if isinstance(part, Styled) else inert(part) for part in parts))


def say(*parts: str, newline: bool = True) -> None:
    """Print a result."""
    click.echo(joined(*parts), nl=newline)


def tell(*parts: str) -> None:
    """Print progress or a remark, which is never part of the result."""
    click.echo(joined(*parts), err=True)


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def report(document: object, as_json: bool, *lines: str) -> None:
    """A command's result: the document for programs, or the lines for people."""
    if as_json:
        print_json(document)
    else:
        say("\n".join(lines))
