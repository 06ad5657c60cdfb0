"""A file's patch as numbered, highlighted lines."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from django.utils.safestring import mark_safe

from workflow.protocol import limits
from workflow.protocol.terminal import inert

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})")
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_SAID_ELSEWHERE = ("diff --git", "index ", "--- ", "+++ ", "rename ", "similarity ", "new file mode 100644")


@dataclass(frozen=True)
class Line:
    kind: str
    """added, removed, same, or note."""
    text: str
    old: int | None = None
    new: int | None = None


def lines_of(patch: str) -> list[Line]:
    """Diff libraries refuse a patch whose middle was cut; here its tail merely has no numbers."""
    lines, old, new, in_hunks, numbered = [], 0, 0, False, False
    for text in patch.replace("\r\n", "\n").split("\n"):
        in_hunks = in_hunks and not text.startswith("diff --git ")
        if hunk := _HUNK.match(text):
            old, new, in_hunks, numbered = int(hunk[1]), int(hunk[2]), True, True
            lines.append(Line("note", text))
        elif in_hunks and (kind := _KINDS.get(text[:1])):
            before, after = kind != "added", kind != "removed"
            lines.append(
                Line(
                    kind, text[1:], old if numbered and before else None, new if numbered and after else None
                )
            )
            old, new = old + before, new + after
        elif text and (in_hunks or not text.startswith(_SAID_ELSEWHERE)):
            numbered = numbered and text.startswith("\\")
            lines.append(Line("note", text))
    return lines


def highlighted(path: str, lines: list[Line]) -> list[Line]:
    """The text of code comes back as safe HTML; any other stays text."""
    from pygments import highlight
    from pygments.formatters import HtmlFormatter

    lexer = _lexer(PurePosixPath(path).name)
    shown: list[Line] = []
    for is_code, group in groupby((replace(line, text=inert(line.text)) for line in lines), _worth_colouring):
        run = list(group)
        if is_code and lexer:
            html = highlight("".join(f"{line.text}\n" for line in run), lexer, HtmlFormatter(nowrap=True))
            coloured = html.split("\n")[:-1]
            # A lexer that drops or adds a line must not shift the text against its numbers.
            if len(coloured) == len(run):
                run = [replace(line, text=mark_safe(text)) for line, text in zip(run, coloured, strict=True)]
        shown += run
    return shown


def _worth_colouring(line: Line) -> bool:
    """Some lexers take minutes over one minified line."""
    return line.kind != "note" and len(line.text) <= limits.HIGHLIGHTED_LINE_CHARACTERS


@lru_cache(maxsize=256)
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    found = find_lexer_class_for_filename(name)
    return found(stripnl=False) if found else None
