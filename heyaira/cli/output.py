"""Results go to stdout and progress to stderr. No text reaches either as a terminal's control sequence."""

import json
import os
import re
from typing import Any

import click

Json = dict[str, Any]

# Control characters apart from tab, LF and the CR of CRLF, and the marks that reorder what a person reads.
_CONTROL = re.compile("\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def inert(text: str) -> str:
    """The text with each control character spelled out, so that nothing is hidden and nothing acts."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def plain(text: str) -> str:
    """A program's output without its colours, and with each redraw of a progress bar on its own line."""
    return inert(click.unstyle(text).replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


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
