"""Manifests name dependencies, which are code, and configure runners, which are checks.

Putting a whole manifest back would undo honest work, so each part is taken from its own version.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any

Table = dict[str, Any]

# Dotted keys that belong to the code. The rest of a manifest, unknown keys included, belongs to the checks.
_CODE_KEYS = {
    "package.json": """
        name version description keywords license author repository type main module types exports imports
        browser files engines dependencies devDependencies peerDependencies optionalDependencies
    """,
    "pyproject.toml": """
        project.name project.version project.description project.readme project.license project.classifiers
        project.requires-python project.dependencies project.optional-dependencies project.scripts
        dependency-groups tool.uv.sources tool.uv.dev-dependencies tool.setuptools tool.hatch.build.targets
        tool.poetry.version tool.poetry.dependencies tool.poetry.group tool.poetry.scripts
    """,
    "Cargo.toml": """
        package.name package.version package.edition package.rust-version package.description
        dependencies dev-dependencies build-dependencies target workspace.dependencies workspace.package
    """,
}
# Keys that the code may add, as long as it leaves those that exist alone.
_NEW_KEYS = {"package.json": "scripts", "pyproject.toml": "", "Cargo.toml": "features bin"}
# What runs unasked, or takes the place of a program that a check starts.
_NEVER_NEW = re.compile(
    r"scripts\.(pre(?!ttier|view).*|post.*|install)|(dev-)?dependencies\.(std|core|test)\.path"
    r"|(project\.scripts|tool\.poetry\.scripts|tool\.uv\.sources)"
    r"\.(pytest|pluggy|python[\d.]*|coverage|mypy|ruff|make|sh)(\.\w+)?"
)
_FROM_THE_REPOSITORY = re.compile(r"file:|link:|portal:|\.|/")

LOCK_FILES = {
    "package.json": ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"),
    "pyproject.toml": ("uv.lock", "poetry.lock"),
    "Cargo.toml": ("Cargo.lock",),
}


def is_manifest(path: str) -> bool:
    return posixpath.basename(path) in (*_CODE_KEYS, "go.mod")


def blend(path: str, *, code: bytes, checks: bytes | None) -> bytes | None:
    """`code`, with its checks as `checks` has them (None: no such file). What is unreadable is all checks."""
    name = posixpath.basename(path)
    try:
        if name == "package.json":
            return _blend_tables(
                name, code, checks, json.loads, lambda table: json.dumps(table, indent=2) + "\n"
            )
        if name in _CODE_KEYS:
            import tomlkit

            return _blend_tables(name, code, checks, lambda text: tomlkit.parse(text).unwrap(), tomlkit.dumps)
        return _blend_go_module(code, checks)
    except (ValueError, TypeError, AttributeError, RecursionError):
        return checks


def _blend_tables(
    name: str, code: bytes, checks: bytes | None, load: Callable[[str], Table], dump: Callable[[Table], str]
) -> bytes:
    ours = dict(_leaves(load(code.decode("utf-8-sig"))))
    theirs = dict(_leaves(load(checks.decode("utf-8-sig")))) if checks else {}
    leaves = {key: value for key, value in theirs.items() if not _among(key, _CODE_KEYS[name])}
    for key, value in ours.items():
        dotted = ".".join(key)
        if key in theirs and _stands_in(key, value, theirs[key]):
            leaves[key] = theirs[key]
        elif key not in theirs and (_NEVER_NEW.fullmatch(dotted) or _joins_the_runner(key, checks)):
            continue
        elif _among(key, _CODE_KEYS[name]) or (
            key not in theirs and (not checks or _among(key, _NEW_KEYS[name]))
        ):
            leaves[key] = value
    if _filled(leaves) == _filled(ours):
        return code
    table: Table = {}
    for (*parents, last), value in leaves.items():
        inner = table
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner.setdefault(last, {} if value == {} else value)
    return dump(table).encode()


def _filled(leaves: dict[tuple[str, ...], object]) -> dict[tuple[str, ...], object]:
    return {key: value for key, value in leaves.items() if value != {}}


def _stands_in(key: tuple[str, ...], value: object, before: object) -> bool:
    """A package that came from a registry, the runner perhaps, now comes from the repository."""
    return key[0].endswith("ependencies") and value != before and bool(_FROM_THE_REPOSITORY.match(str(value)))


def _joins_the_runner(key: tuple[str, ...], checks: bytes | None) -> bool:
    """In a new package: all of its manifest is kept but what configures a runner or adds programs."""
    runner = "bin jest mocha ava workspaces project.entry-points.pytest11 tool.pytest tool.ruff tool.mypy"
    return not checks and _among(key, runner)


def _leaves(table: Table, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _among(key: tuple[str, ...], patterns: str) -> bool:
    return any(fnmatchcase(".".join(key) + ".", pattern + ".*") for pattern in patterns.split())


def _blend_go_module(code: bytes, checks: bytes | None) -> bytes | None:
    """Requirements are code. A new go.mod takes its folder out of `./...`, and so does `ignore`."""

    def steering(text: bytes) -> list[bytes]:
        known = re.findall(rb"[\w.-]+/[\w./-]+", checks or b"")
        directives = re.findall(rb"^[ \t]*(?:ignore\s*\([^)]*|ignore\b.*|module\b.*)", text, re.MULTILINE)
        replaced = [line for line in text.splitlines() if b"=>" in line and set(line.split()) & set(known)]
        return [line.strip() for line in directives + replaced]

    return code if checks is not None and steering(code) == steering(checks) else checks
