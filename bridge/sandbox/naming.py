"""The absolute paths that a command line names, and those of them that it runs."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workflow.protocol import limits

_ABSOLUTE_PATH = re.compile(r"""/[^\s'"`;:|&<>(),\\]+""")
_WRITES = r">\|?|\b(?:tee|touch|rm)\s+(?:-\w+\s+)*|\s(?:-o|--out\w*|--log[\w-]*)=?"
_WRITTEN = re.compile(rf"""(?:{_WRITES})\s*['"]?({_ABSOLUTE_PATH.pattern})""")
_IN_HOME = re.compile(r"(~|\$HOME|\$\{HOME\})/")
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|deno|bun|tsx|ruby|perl|java|uv|npx|source|\.")
# Words that may stand before the program without being it.
_BEFORE_PROGRAM = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?(?<!\.)|exec|env|timeout|nice|run|if|then|else|do|[{!]")


class Named(NamedTuple):
    paths: set[Path]
    programs: set[Path]
    inputs: set[Path]
    """Files that it names and does not plainly write to."""


def named_by(argv: Sequence[str], user_home: Path) -> Named:
    """A guess from the words alone. A wrong one can only leave a path hidden, or show a file that is run."""
    text = argv[2] if list(argv[1:2]) == ["-c"] and len(argv) > 2 else shlex.join(argv)
    text = _IN_HOME.sub(lambda _: f"{user_home}/", text[: 2 * limits.COMMAND_BYTES])
    paths = _paths(_ABSOLUTE_PATH.findall(text))
    words = list(_words(text)) if paths else []
    paths |= _paths(words)
    programs = set(filter(_is_file, _paths(list(_run(words)))))
    return Named(paths, programs, set(filter(_is_file, paths - _paths(_WRITTEN.findall(text)))))


def _words(text: str) -> Iterator[str]:
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    with suppress(ValueError):  # A quote that is never closed is the shell's to report.
        yield from lexer


def _run(words: list[str]) -> Iterator[str]:
    expected = True
    for word in words:
        if not word.strip(";&|()\n"):
            expected = True
        elif expected and not _BEFORE_PROGRAM.fullmatch(word):
            yield word
            expected = bool(_INTERPRETER.fullmatch(word.rpartition("/")[2]))


def _paths(words: list[str]) -> set[Path]:
    return {Path(os.path.normpath(word)) for word in words if word.startswith("/")}


def _is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, never raises: the path may be anything that a command holds."""
    return os.path.isfile(path)  # noqa: PTH113
