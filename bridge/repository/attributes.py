"""A tree's rules for line ends and filters, in a form that no later .gitattributes can override."""

import os
import posixpath
import re
from collections.abc import Mapping

from bridge.repository.program import quoted

_CONVERSIONS = ("text", "eol", "crlf", "ident", "filter", "working-tree-encoding")
# info/attributes outranks every .gitattributes. The empty macros outrank a candidate's macros of those names.
NO_CONVERSION = "".join(f"[attr]{name}\n" for name in _CONVERSIONS) + f"* !{' !'.join(_CONVERSIONS)}\n"
_LINE = re.compile(r'\s*(?:"((?:[^"\\]|\\.)*)"|([^\s#!]\S*))\s(.*)')


def conversions(attribute_files: Mapping[str, bytes]) -> str:
    """Those lines of a tree's .gitattributes files that change a file's bytes, as one file at the root."""
    macros = {"binary": ["-text"]}
    lines = []
    for path, text in attribute_files.items():
        folder = re.sub(r"([*?\[\\])", r"\\\1", posixpath.dirname(path))
        for match in filter(None, map(_LINE.match, os.fsdecode(text).removeprefix("\ufeff").splitlines())):
            pattern = match[2] or os.fsdecode(
                os.fsencode(match[1]).decode("unicode_escape").encode("latin-1")
            )
            states = [state for word in match[3].split() for state in macros.get(word, [word])]
            states = [state for state in states if state.lstrip("-!").partition("=")[0] in _CONVERSIONS]
            if pattern.startswith("[attr]"):
                macros[pattern.removeprefix("[attr]")] = states
            elif states:
                within = pattern.lstrip("/") if "/" in pattern.rstrip("/") else f"**/{pattern}"
                lines.append(f"{quoted(posixpath.join('/', folder, within))} {' '.join(states)}\n")
    return "".join(lines)
