"""Python looks in the project first, so a file there can take the place of a runner or a standard module."""

import posixpath
import re
import sys
from collections.abc import Iterable

from bridge.shell import path_from

RUNNERS = {
    *("pytest", "_pytest", "pluggy", "iniconfig", "py", "unittest", "doctest", "coverage", "tox", "nox"),
    *("mypy", "ruff", "flake8", "pylint", "black", "pip", "compileall", "py_compile", "runpy"),
}
_LOADED_BY_RUNNERS = {*sys.stdlib_module_names, "packaging", "pygments", "exceptiongroup", "tomli"}
_MODULE = re.compile(r"(?:(.*?)/)??(\w+)(?:\.py|(?:\.[\w-]+)?\.so|/__(?:init|main)__\.py)")


def taken_name(path: str, workdir: str, commands: str, scripts: Iterable[str]) -> str | None:
    """The name under which `path` would be imported at the top level, if something else has that name."""
    module = _MODULE.fullmatch(path)
    if not module or not (module[2] in RUNNERS or module[2] in _LOADED_BY_RUNNERS):
        return None
    named = (folder for value in re.findall(r"PYTHONPATH=(\S+)", commands) for folder in value.split(":"))
    searched = {path_from(top, folder) for folder in (".", "src", "lib", *named) for top in (".", workdir)}
    return module[2] if (module[1] or ".") in searched.union(map(posixpath.dirname, scripts)) else None


def imports(source: bytes, module: str) -> bool:
    return bool(re.search(rb"(?m)^[ \t]*(import ([\w.]+, *)*|from )%b\b" % module.encode(), source))
