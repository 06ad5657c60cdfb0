"""Untracked files that policy copies into a checkout."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from bridge.errors import Blocked
from bridge.sandbox.given import SECRET_FILE_NAME
from workflow.protocol import limits
from workflow.protocol.reasons import Reason


class CopiedFiles:
    """The record is on disk beside the checkout, so it outlives the Bridge."""

    def __init__(self, checkout: Path, record: Path) -> None:
        self._checkout = checkout
        self._originals, self._links = record / "originals", record / "links"

    def copy(self, origin: Path, names: Iterable[str]) -> list[str]:
        """What the commit holds is never overwritten, and no symlink in it is followed."""
        copied = []
        for path, is_link in (file for name in names for file in _files_meant(origin, name)):
            target = self._checkout / path
            parents = [self._checkout / parent for parent in PurePosixPath(path).parents]
            if os.path.lexists(target) or any(p.is_symlink() or p.is_file() for p in parents):
                continue
            for folder in (self._checkout, self._originals, self._links):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(origin / path, self._originals / path, follow_symlinks=not is_link)
            shutil.copy(origin / path, target, follow_symlinks=not is_link)
            with suppress(OSError):  # The link finds the file after a rename and an edit.
                if not is_link:
                    (self._links / path).hardlink_to(target)
            copied.append(path)
        return copied

    def paths(self) -> list[str]:
        files = (file for file in self._originals.rglob("*") if file.is_symlink() or file.is_file())
        return [str(file.relative_to(self._originals)) for file in files]

    def originals(self) -> list[Path]:
        return [file for path in self.paths() if not (file := self._originals / path).is_symlink()]

    def confidential(self) -> list[Path]:
        """The originals that may hold secrets. In a folder like node_modules only their names can tell."""
        paths = [file.relative_to(self._originals) for file in self.originals()]
        sizes = Counter(path.parts[0] for path in paths)
        return [
            self._originals / path
            for path in paths
            if sizes[path.parts[0]] <= limits.SECRET_FILES or SECRET_FILE_NAME.fullmatch(path.name)
        ]

    def inodes(self) -> set[int]:
        return {link.stat().st_ino for link in self._links.rglob("*") if link.is_file()}


def _files_meant(origin: Path, name: str) -> Iterator[tuple[str, bool]]:
    """Each path, and whether it stays a link: node_modules works only with the links inside it."""
    path = PurePosixPath(name)
    if path.is_absolute() or not path.parts or ".." in path.parts or ".git" in path.parts:
        raise Blocked(Reason.POLICY_DENIED, f"copy names '{name}', which is not a path inside the workspace.")
    matches = [origin / path] if (origin / path).exists() else sorted(origin.glob(str(path)))
    if not matches:
        raise Blocked(Reason.PREPARATION_FAILED, f"copy names '{name}', which is not in {origin}.")
    for match in matches:
        for file in sorted(match.rglob("*")) if match.is_dir() else [match]:
            is_link = file != match and file.is_symlink() and _stays_within(file, match)
            if (is_link or file.is_file()) and ".git" not in file.relative_to(origin).parts:
                yield str(file.relative_to(origin)), is_link


def _stays_within(link: Path, folder: Path) -> bool:
    target = link.readlink()
    return not target.is_absolute() and Path(os.path.normpath(link.parent / target)).is_relative_to(folder)
