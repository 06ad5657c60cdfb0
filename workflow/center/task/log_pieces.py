"""Cutting a log at the ends of lines, wherever its chunks happen to end."""

import re
from dataclasses import dataclass
from itertools import islice

from workflow.protocol import limits
from workflow.protocol.terminal import plain
from workflow.selectors.output import Chunks

_LINE_END = re.compile(r"\r?\n|\r(?=[^\n])")


@dataclass(frozen=True)
class Piece:
    lines: str
    unfinished: str
    """The last line so far. The next piece starts with it again."""
    chunk: int
    skip: int
    """Where the next piece starts: in that chunk, after so many characters."""
    more: bool
    earlier: bool = False


def piece_after(chunks: Chunks, skip: int, earlier: bool = False) -> Piece:
    text = "".join(chunks.texts.values())
    ends = [match.end() for match in islice(_LINE_END.finditer(text, skip), limits.PIECE_LINES + 1)]
    more = chunks.more or len(ends) > limits.PIECE_LINES
    endless = chunks.more or len(text) - skip > limits.PAGE_BYTES
    end = ends[: limits.PIECE_LINES][-1] if ends else len(text) if endless else skip

    chunk, offset, length = 0, end, 0
    for number, part in chunks.texts.items():
        if offset < length:
            break
        chunk, offset, length = number, offset - length, len(part)
    return Piece(plain(text[skip:end]), "" if more else plain(text[end:]), chunk, offset, more, earlier)


def last_piece(chunks: Chunks, lines: int = limits.PIECE_LINES) -> Piece:
    """`chunks` were read backwards from the end."""
    ends = [match.end() for match in _LINE_END.finditer("".join(chunks.texts.values()))]
    # Read from the middle, the first line may be the end of one.
    starts = ends if chunks.more and len(ends) > 1 else [0, *ends]
    skip = starts[-lines - 1 :][0]
    return piece_after(Chunks(chunks.texts, more=False), skip, earlier=chunks.more or skip > 0)
