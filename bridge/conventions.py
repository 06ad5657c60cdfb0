"""How a repository is usually set up and tested, read from its lock files and manifests."""

import json
import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

# None of these freezes the lock file: a candidate may add a dependency, and the rewrite is then noted.
_NPM_INSTALL = "npm install --no-audit --no-fund --prefer-offline"
_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm install --no-frozen-lockfile --prefer-offline",
    "yarn.lock": "yarn install",
    "package-lock.json": _NPM_INSTALL,
    "npm-shrinkwrap.json": _NPM_INSTALL,
}
# Compiles the tests but runs none, so that verification finds the standard library and dependencies built.
_GO_SETUP = "go mod download && (go test -exec true ./... >/dev/null 2>&1 || true)"
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "test-requirements.txt")


class Convention(NamedTuple):
    folder: Path
    """Where `setup` runs."""
    setup: str | None
    check: str | None


def usual_setup(root: Path, workdir: str = ".") -> str | None:
    """To run at the repository's root, before work in `workdir`."""
    steps = [
        setup if folder == root else f"(cd {shlex.quote(f'./{folder.relative_to(root)}')} && {setup})"
        for folder, setup, _ in _conventions(root, workdir)
        if setup
    ]
    return " && ".join(steps) or None


def usual_check(root: Path, workdir: str = ".") -> str | None:
    """To run in `workdir`."""
    checks = [convention.check for convention in _conventions(root, workdir) if convention.check]
    makefile = "\n".join(_text(root / workdir / name) for name in ("GNUmakefile", "makefile", "Makefile"))
    target = next((name for name in ("test", "check") if re.search(rf"(?m)^{name} *:(?!=)", makefile)), None)
    return " && ".join(checks) or (target and f"make {target}")


def _conventions(root: Path, workdir: str) -> Iterator[Convention]:
    folders = [root / path for path in (Path(workdir), *Path(workdir).parents)]
    # The nearest project is the one at work; another language's, further up, is not.
    for start, folder in enumerate(folders):
        found = [read(folders[start:], folders[0]) for names, read in _LANGUAGES if _has(folder, *names)]
        if found:
            yield from found
            return
    yield _python(folders, folders[0])


def _python(folders: list[Path], workdir: Path) -> Convention:
    project = folders[0]
    manifest = _table(project / "pyproject.toml", tomllib.loads)
    runner = _python_runner(project, workdir)
    if _nearest(folders, "uv.lock"):
        options = [f"--{kind} {name}" for kind, name in _test_extras(manifest)]
        setup = " ".join(["uv sync", *options]).removesuffix(" --group dev")
        return Convention(project, setup, runner and f"uv run {runner}")
    if locked := _nearest(folders, "poetry.lock"):
        options = [f"--{'extras' if k == 'extra' else 'with'} {name}" for k, name in _test_extras(manifest)]
        install = " ".join(["poetry install -n", *options])
        setup = f"({install} || (poetry lock -n && {install}))"  # It refuses a lock file that is out of date.
        return Convention(locked, setup, runner and f"poetry run {runner}")
    if wanted := _unlocked_requirements(project, manifest):
        install = " ".join(dict.fromkeys([*wanted, *["pytest"] * (runner == "pytest")]))
        if shutil.which("uv"):
            return Convention(project, f"uv venv -q && uv pip install {install}", runner)
        return Convention(project, f"python3 -m venv .venv && .venv/bin/pip install -q {install}", runner)
    return Convention(project, None, runner and re.sub("^python ", "python3 ", runner))


def _python_runner(project: Path, workdir: Path) -> str | None:
    settings = ("pyproject.toml", "setup.cfg", "tox.ini", *_REQUIREMENTS)
    if _has(project, "pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py") or any(
        "pytest" in _text(project / name) for name in settings
    ):
        return "pytest"
    if _has(workdir, "manage.py"):
        return "python manage.py test"
    for folder in (".", "tests", "test"):
        if tests := sorted([*(workdir / folder).glob("test*.py"), *(workdir / folder).glob("*_test.py")]):
            if not all("unittest" in _text(test) and test.name.startswith("test") for test in tests):
                return "pytest"
            is_found = folder == "." or _has(workdir / folder, "__init__.py")
            return "python -m unittest" if is_found else f"python -m unittest discover -s {folder}"
    return None


def _test_extras(manifest: dict[str, Any]) -> list[tuple[str, str]]:
    """The one extra or dependency group that holds what the tests need, if it has a usual name."""
    groups = _section(manifest, "dependency-groups")
    extras = _section(_section(manifest, "project"), "optional-dependencies")
    named = [("group", name) for name in _TEST_GROUPS if name in groups]
    named += [("extra", name) for name in _TEST_GROUPS if name in extras]
    with_pytest = [
        (k, name) for k, name in named if "pytest" in str((groups if k == "group" else extras)[name])
    ]
    return (with_pytest or named)[:1]


def _unlocked_requirements(project: Path, manifest: dict[str, Any]) -> list[str]:
    """What to install for a project with no lock file, unless the caller's own environment is active."""
    if os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_DEFAULT_ENV", "base") != "base":
        return []
    wanted = [f"-r {name}" for name in _REQUIREMENTS if _has(project, name)]
    tests = dict(_test_extras(manifest))
    if (
        tests
        or _section(manifest, "project").get("dependencies")
        or ("project" in manifest and _has(project, "src"))
    ):
        wanted.append(f"-e '.[{tests['extra']}]'" if "extra" in tests else "-e .")
    listed = _section(manifest, "dependency-groups").get(tests.get("group", ""), [])
    return wanted + [shlex.quote(item) for item in listed if isinstance(item, str)]


def _node(folders: list[Path], workdir: Path) -> Convention:
    manifest = _table(folders[0] / "package.json", json.loads)
    locked = _nearest(folders, *_NODE_LOCKS)
    setup = None
    if locked:
        named = str(_table(locked / "package.json", json.loads).get("packageManager")).partition("@")[0]
        present = [install for name, install in _NODE_LOCKS.items() if _has(locked, name)]
        setup = next((install for install in present if install.startswith(f"{named} ")), present[0])
    elif any(manifest.get(key) for key in ("dependencies", "devDependencies", "workspaces")):
        setup = f"{_NPM_INSTALL} --no-package-lock"
    script = str(_section(manifest, "scripts").get("test") or "no test specified")
    # Without CI, react-scripts watches for changes and never exits.
    check = "CI=true " * ("react-scripts" in script) + f"{(setup or 'npm').split()[0]} test"
    return Convention(locked or folders[0], setup, None if "no test specified" in script else check)


def _rust(folders: list[Path], workdir: Path) -> Convention:
    locked = _nearest(folders, "Cargo.lock")
    return Convention(locked or folders[0], "cargo fetch" if locked else None, "cargo test")


def _go(folders: list[Path], workdir: Path) -> Convention:
    return Convention(folders[0], _GO_SETUP, "go test ./...")


_LANGUAGES: list[tuple[tuple[str, ...], Callable[[list[Path], Path], Convention]]] = [
    ((*_PYTHON_MANIFESTS, "uv.lock", "poetry.lock"), _python),
    (("package.json", *_NODE_LOCKS), _node),
    (("Cargo.toml", "Cargo.lock"), _rust),
    (("go.mod",), _go),
]


def _has(folder: Path, *names: str) -> bool:
    return any((folder / name).exists() for name in names)


def _nearest(folders: list[Path], *names: str) -> Path | None:
    return next((folder for folder in folders if _has(folder, *names)), None)


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def _table(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    """A broken manifest is for its own tool to report, when setup runs."""
    try:
        return _section({"": parse(_text(path))}, "")
    except (ValueError, RecursionError):
        return {}


def _section(table: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := table.get(key), dict) else {}
