"""Text that cannot act on a terminal, nor hide anything from the reader of a page."""

import re

import click

# Control characters apart from tab, LF and the CR of CRLF, and the marks that reorder what a person reads.
_CONTROL = re.compile("\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """The text with each control character spelled out, so that nothing is hidden and nothing acts."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def plain(text: str) -> str:
    """A program's output without its colours, and with each redraw of a progress bar on its own line."""
    return inert(click.unstyle(text).replace("\r\n", "\n").replace("\r", "\n"))
