"""Keeping commands off the user's own tree, which PATH and editable installs often point into."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

PYTHON_HOOK = Path(__file__).resolve().parent / "python"


class UserTree:
    def __init__(self, trees: Collection[Path], checkout: Path) -> None:
        """Linked worktrees count too: they often share one virtual environment, and may lie in each other."""
        self._trees = sorted(map(os.path.realpath, trees), reverse=True)
        self._checkout = checkout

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
        own = {
            part: self._moved(Path(part)) for part in parts if part[:1] == "/" and self._holder(Path(part))
        }
        return os.pathsep.join(str(own[p]) if p in own and os.path.lexists(own[p]) else p for p in parts)

    def python_variables(self, python_path: str) -> dict[str, str]:
        if not self._trees:
            return {}
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(PYTHON_HOOK), python_path])),
            "HEYAIRA_USER_TREES": "\n".join(self._trees),
            "HEYAIRA_CHECKOUT": str(self._checkout),
        }

    def tools(self, search_path: str, programs: Collection[Path], scripts: bool) -> Iterator[Path]:
        """What stays readable in the tree: virtual environments in use and, if asked, the scripts run."""
        yield from (program for program in programs if scripts and self._holder(program))
        for entry in (*map(Path, search_path.split(os.pathsep)), *(program.parent for program in programs)):
            if entry.name == "bin" and self._is_environment(entry.parent):
                yield entry.parent

    def _holder(self, path: Path) -> str | None:
        real = f"{os.path.realpath(path)}/"
        return next((tree for tree in self._trees if real.startswith(f"{tree}/")), None)

    def _is_environment(self, prefix: Path) -> bool:
        marks = (prefix / "pyvenv.cfg", prefix / "conda-meta")
        return any(map(os.path.exists, marks)) and self._holder(prefix) not in (
            None,
            os.path.realpath(prefix),
        )

    def _is_source(self, entry: Path) -> bool:
        return bool(self._holder(entry)) and not self._is_environment(entry.parent)

    def _moved(self, entry: Path) -> Path:
        return self._checkout / entry.resolve().relative_to(self._holder(entry) or "/")
