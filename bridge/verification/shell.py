"""Reads the programs that a shell command starts, without running it.

This is no full parser. What it cannot follow (substitutions, variables, functions) it leaves alone.
"""

import posixpath
import re
import shlex
from dataclasses import dataclass

_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n(?:.*?\n)??\t*\1(?=\n|$)""", re.DOTALL)
_TOKEN = re.compile(
    r"""
      \#[^\n]*
    | (?P<redirect> \d*(?:>>|>&|<&|<<<|>|<) | &> )
    | (?P<operator> &&|\|\||;;|[;&|()\n] )
    | (?P<word> (?: '[^']*' | "(?:\\.|\$\([^()]*\)|[^"\\])*+" | `[^`]*` | \$\((?:[^()]|\([^()]*\))*+\)
                  | \\. | [^\s;&|()<>'"\\] )++ )
    """,
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\w+=")
_LEADING_KEYWORDS = {"if", "then", "else", "elif", "while", "until", "do", "!", "{", "}", "time"}
_BRANCHES = {"if", "case", "for", "while", "until", "function", "!"}
SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}


@dataclass(frozen=True)
class Call:
    words: list[str]
    """The program and its arguments."""
    variables: list[str]
    """Assignments in front of it."""
    folder: str
    certain: bool
    """No branch or fallback comes before it or covers for it: if the command passes, this ran."""
    output_is_read: bool
    """Its output goes to a file or another program, so something else decides what it is worth."""


def calls(command: str, folder: str = ".") -> list[Call]:
    text = _HERE_DOCUMENT.sub(r"\2", command.replace("\r\n", "\n").replace("\\\n", " "))
    found: list[Call] = []
    words: list[str] = []
    certain, redirected, redirect = True, False, ""
    for token in _TOKEN.finditer(text + "\n"):
        if token["redirect"]:
            redirect = token["redirect"]
        elif token["word"] and redirect:
            redirected |= redirect in (">", ">>", "1>") and token["word"] != "/dev/null"
            redirect = ""
        elif token["word"]:
            words.append(_unquoted(token["word"]))
        elif operator := token["operator"]:
            certain &= operator not in ("||", "(") and not _BRANCHES.intersection(words[:1])
            while words and words[0] in _LEADING_KEYWORDS:
                del words[0]
            first = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
            if words[first : first + 1] == ["cd"]:
                folder = path_from(folder, words[-1]) if "$" not in words[-1] else folder
            elif words:
                found.append(
                    Call(words[first:], words[:first], folder, certain, redirected or operator == "|")
                )
            words, redirected = [], False
    return found


def path_from(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
