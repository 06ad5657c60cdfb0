"""Reads the programs that a shell command starts, without running it.

This is no full parser. What it cannot follow (substitutions, variables, functions) it leaves alone.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w++)['"]?([^\n]*+)\n(?:.*?\n)??\t*\1(?=\n|$)""", re.DOTALL)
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
_WRAPPERS = {
    "env",
    "exec",
    "command",
    "timeout",
    "nice",
    "nohup",
    "xvfb-run",
    "npx",
    "cross-env",
    "c8",
    "nyc",
}
_RUNS_IN_PROJECT = {"uv", "poetry", "pdm", "pipenv", "hatch", "rye", "pixi", "coverage", "bundle"}
_OPTION_WITH_VALUE = re.compile(
    r"--(with|extra|group|python|project|directory|package|source|import|require|loader|env-file|cov)|-[WXo]"
)
SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_BUILT_INTO_SHELLS = """
    : [ [[ alias break command continue declare done echo esac exec exit false fi getopts hash kill let local
    jobs popd printf pushd pwd read readonly return set shift shopt test times trap true type typeset ulimit
    umask unalias unset wait
""".split()  # noqa: SIM905
# Inside the repository, yet in no commit: only setup can put a program there.
INSTALLED = re.compile(r"(^|/)(\.?venv/bin|node_modules/\.bin)/")
_MAY_BRING_PROGRAMS = {".", "source", "eval", "export", "alias", "install", "sync"}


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
                certain &= not _BRANCHES.intersection(words[:1])
            first = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
            if words[first : first + 1] == ["cd"]:
                folder = path_from(folder, words[-1]) if "$" not in words[-1] else folder
            elif words:
                found.append(
                    Call(words[first:], words[:first], folder, certain, redirected or operator == "|")
                )
            words, redirected = [], False
    return found


def programs_of(command: str) -> Iterator[str]:
    """The programs without which `command` cannot pass, and which no work on the repository can supply."""
    # What follows a here-document of a form that is not understood may be its text.
    understood = _HERE_DOCUMENT.sub(r"\2", command.replace("\r\n", "\n")).partition("<<")[0]
    for earlier, call in enumerate(calls(understood)):
        if not call.certain or any(variable.startswith("PATH=") for variable in call.variables):
            return
        program = call.words[0] if call.words else ":"
        # An earlier call may make the environment, as `python -m venv .venv` does.
        from_setup = not earlier and call.folder == "." and INSTALLED.search(program)
        in_repository = "/" in program and not program.startswith("/") and not from_setup
        made_by_it = earlier and program.startswith(("/tmp/", "/var/tmp/"))  # `cc -o /tmp/t t.c && /tmp/t`
        if not (
            in_repository
            or made_by_it
            or set(program) & set("$`*?~}=")
            or program in (*_BUILT_INTO_SHELLS, *_MAY_BRING_PROGRAMS)
        ):
            yield program
        if _MAY_BRING_PROGRAMS.intersection(call.words):
            return


def unwrapped(words: list[str]) -> list[str]:
    """`words` from the program that does the work: `uv run python -m pytest -q` is `pytest -q`."""
    while words:
        program = posixpath.basename(words[0])
        operands = operands_in(words[1:])
        if program.startswith(("python", "pypy", "coverage")) and "-m" in words[1:5]:
            words = words[words.index("-m") + 1 :]
        elif program in _RUNS_IN_PROJECT and operands[:1] in (["run"], ["exec"]) and operands[1:]:
            inner = words[words.index(operands[1], 2) :]
            words = ["python", *inner] if inner[0].endswith(".py") else inner
        elif program in _WRAPPERS and "-v" not in words[1:2]:
            program_at = (
                words.index(word, 1) for word in operands if not re.match(r"\w+=|[\d.]+[smh]?$", word)
            )
            words = words[next(program_at, len(words)) :]
        else:
            break
    return words


def operands_in(arguments: list[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not word.startswith("-") and not _OPTION_WITH_VALUE.fullmatch(before)
    ]


def path_from(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
