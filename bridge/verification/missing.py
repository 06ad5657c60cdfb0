"""Tells a command that failed for want of a tool, or because it is broken, from one that the work made fail.

The candidate can write any output, so nothing here ever yields a pass: at most a block in place of a failure.
"""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from bridge.shell import INSTALLED, path_from
from bridge.verification.guard import Change
from bridge.verification.shadows import RUNNERS
from bridge.verification.witnesses.planting import sources_code

NOT_FOUND = 127


class Kind(Enum):
    PROGRAM = auto()
    MODULE = auto()
    PERMISSION = auto()
    """To run a script."""
    SYNTAX = auto()
    """Of the command itself."""


class Missing(NamedTuple):
    kind: Kind
    name: str
    """Empty if only the exit code tells."""


_SHELL = r"^(?!(?i:error|warning):)(?:\S+: (?:line )?\d+|(?:\S*/)?(?:[bd]?a|[kz])?sh): (?:\S+: )?"
# A temporary file is more likely one that the work should have written.
_INSTALLED_FILE = r"((?!(?:/var)?/tmp/)/[^\s:]+)"
_DECLARES = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|requirements.*\.(txt|in)|Pipfile|environment\.ya?ml|package\.json)$"
)
_SIGNS = {
    Kind.PROGRAM: (
        _SHELL + r"(\S+): (?:(?:command )?not found|cannot execute|bad interpreter)",
        _SHELL + r"(?:cannot|Can't) open " + _INSTALLED_FILE,
        _SHELL + _INSTALLED_FILE + r": No such file",
        r"^(?:\S*env|g?make\S*|timeout|xargs|nohup): (?:failed to run command )?\W?([\w./-]+)\W?: No such",
        r"(?:Failed to spawn: `|[Cc]ommand not found: |no such (?:sub)?command: `)([\w.-]+)",
        r"error while loading shared libraries: ([^:\s]+)",
    ),
    Kind.PERMISSION: (_SHELL + r"(\S*/\S+): Permission denied",),
    Kind.SYNTAX: (r"^/bin/sh: (?:\d+|-c: line \d+): ([Ss]yntax error.*)",),
    Kind.MODULE: (
        r"(?:Error|python[\d.]*): No module named '?(\w+)'?(?:$|\))",
        r"Cannot find (?:module|package) '(@?\w[\w./-]*)'",
    ),
}


def missing_in(output: str, exit_code: int | None) -> frozenset[Missing]:
    """What the output of a failed command says that it did not find."""
    found = {
        Missing(kind, name)
        for kind, signs in _SIGNS.items()
        for sign in signs
        for name in re.findall(sign, output, re.MULTILINE)
    }
    is_silent = exit_code == NOT_FOUND and not found and "No such file" not in output
    return frozenset({Missing(Kind.PROGRAM, "")} if is_silent else found)


def tools_among(missing: frozenset[Missing], change: Change) -> list[Missing]:
    """Without what the work itself may have been meant to supply."""
    return sorted((each for each in missing if not _is_the_works(each, change)), key=lambda each: each.name)


def needed_all_along(name: str, change: Change) -> bool:
    """For a base that fails before it gets that far: its checks name it, and the work has left that alone."""
    if not name or not any(_mentions(name, text) for text in _checks(change)):
        return False
    return not any(
        _mentions(name, os.fsencode(path))
        or _mentions(name, change.base(path)) != _mentions(name, change.candidate(path))
        for path in change.paths
    )


def _is_the_works(missing: Missing, change: Change) -> bool:
    name, contract = missing.name, change.contract
    if name in RUNNERS or not name or INSTALLED.search(name) or missing.kind is Kind.SYNTAX:
        return False
    if missing.kind is Kind.PERMISSION:
        return not change.is_check(path_from(contract.workdir, name))
    if missing.kind is Kind.PROGRAM and "/" in name:
        # A script that is there and "not found" lacks its interpreter.
        is_there = change.candidate(path_from(contract.workdir, name)) is not None
        return not (is_there or name.startswith("/"))
    if missing.kind is Kind.MODULE and not _could_be_installed(name, change):
        return True
    # To a script that sources code, a function that is yet to be written is a missing program.
    could_be_code = missing.kind is Kind.MODULE or any(map(sources_code, _checks(change)))
    asked_for = "\n".join([contract.goal, *change.paths, *change.base_paths()])
    return could_be_code and bool(_mentions(name, os.fsencode(asked_for)))


def _could_be_installed(module: str, change: Change) -> bool:
    """A project that declares no dependencies means to import its own code."""
    is_run = re.compile(rb"-m ?%b\b" % re.escape(os.fsencode(module)))
    return any(map(is_run.search, _checks(change))) or any(map(_DECLARES.search, change.base_paths()))


def _checks(change: Change) -> Iterator[bytes]:
    yield from ((criterion.command or "").encode() for criterion in change.contract.criteria)
    for reach in change.reach:
        yield from (change.base(path) or b"" for path in reach.scripts | reach.manifests)


def _mentions(name: str, text: bytes | None) -> int:
    return len(re.findall(rb"(?i)(?<![\w-])%b(?![\w-])" % re.escape(os.fsencode(name)), text or b""))
