"""Keeping commands off the user's own tree, which PATH and editable installs often point into."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

PYTHON_HOOK = Path(__file__).resolve().parent / "python"


class UserTree:
    def __init__(self, tree: Path | None, checkout: Path) -> None:
        self._tree, self._checkout = tree and tree.resolve(), checkout

    def search_path(self, value: str) -> str:
        """PATH, with the tree's folders replaced by the checkout's.

        Relative entries go: they would let a candidate supply the programs that check it.
        """
        entries = [Path(entry) for entry in value.split(os.pathsep) if entry.startswith("/")]
        own = [entry for entry in entries if self._is_source(entry)]
        ordered = [*(entry for entry in entries if entry not in own), *map(self._moved, own)]
        return os.pathsep.join(dict.fromkeys(map(str, ordered)))

    def redirected(self, value: str) -> str:
        """Any other variable: paths into the tree name the checkout's files instead, where it has them."""
        parts = value.split(os.pathsep)
        own = {part: self._moved(Path(part)) for part in parts if part[:1] == "/" and self._holds(Path(part))}
        return os.pathsep.join(str(own[p]) if p in own and os.path.lexists(own[p]) else p for p in parts)

    def python_variables(self, python_path: str) -> dict[str, str]:
        if not self._tree:
            return {}
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(PYTHON_HOOK), python_path])),
            "HEYAIRA_USER_TREE": str(self._tree),
            "HEYAIRA_CHECKOUT": str(self._checkout),
        }

    def tools(self, search_path: str, programs: Collection[Path], scripts: bool) -> Iterator[Path]:
        """What stays readable in the tree: virtual environments in use and, if asked, the scripts run."""
        yield from (program for program in programs if scripts and self._holds(program))
        for entry in (*map(Path, search_path.split(os.pathsep)), *(program.parent for program in programs)):
            if entry.name == "bin" and self._is_environment(entry.parent):
                yield entry.parent

    def _holds(self, path: Path) -> bool:
        return bool(self._tree) and f"{os.path.realpath(path)}/".startswith(f"{self._tree}/")

    def _is_environment(self, prefix: Path) -> bool:
        marks = (prefix / "pyvenv.cfg", prefix / "conda-meta")
        return any(map(os.path.exists, marks)) and self._holds(prefix) and prefix.resolve() != self._tree

    def _is_source(self, entry: Path) -> bool:
        return self._holds(entry) and not self._is_environment(entry.parent)

    def _moved(self, entry: Path) -> Path:
        return self._checkout / entry.resolve().relative_to(self._tree or "/")
