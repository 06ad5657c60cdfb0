"""Untracked files that policy copies into a checkout, and recognising them again wherever they end up."""

import mmap
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from bridge.errors import Blocked
from workflow.protocol.reasons import Reason

# Shorter content, such as a version number, turns up in honest files by chance.
_TELLING_BYTES = 16


class CopiedFiles:
    """The record is on disk beside the checkout, so it outlives the Bridge."""

    def __init__(self, checkout: Path, record: Path) -> None:
        self._checkout = checkout
        self._originals, self._links = record / "originals", record / "links"

    def copy(self, origin: Path, names: Iterable[str]) -> list[str]:
        """What the commit holds is never overwritten, and no symlink in it is followed."""
        copied = []
        for path in (path for name in names for path in _files_meant(origin, name)):
            target = self._checkout / path
            parents = [self._checkout / parent for parent in PurePosixPath(path).parents]
            if os.path.lexists(target) or any(p.is_symlink() or p.is_file() for p in parents):
                continue
            for folder in (self._checkout, self._originals, self._links):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(origin / path, self._originals / path)
            shutil.copy(origin / path, target)
            with suppress(OSError):  # The link finds the file after a rename and an edit.
                (self._links / path).hardlink_to(target)
            copied.append(path)
        return copied

    def paths(self) -> list[str]:
        return [
            str(file.relative_to(self._originals)) for file in self._originals.rglob("*") if file.is_file()
        ]

    def originals(self) -> list[Path]:
        return [self._originals / path for path in self.paths()]

    def among(self, root: Path, paths: Iterable[str], secrets: Collection[bytes]) -> set[str]:
        """Those `paths` under `root` that are a copied file, by name or identity, or hold a secret."""
        own = {self._checkout / path for path in self.paths()}
        if not own:
            return set()
        inodes = {link.stat().st_ino for link in self._links.rglob("*") if link.is_file()}

        def is_copied(file: Path) -> bool:
            status = file.lstat()
            if status.st_ino in inodes or file.is_symlink() or not status.st_size:
                return status.st_ino in inodes
            with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return reveals(data, secrets)

        return {path for path in paths if root / path in own or is_copied(root / path)}


def reveals(data: bytes | mmap.mmap, secrets: Iterable[bytes]) -> bool:
    return any(
        data.find(secret.strip()) >= 0
        if len(secret.strip()) >= _TELLING_BYTES
        else bool(secret.strip()) and len(data) == len(secret) and data[:] == secret
        for secret in secrets
    )


def _files_meant(origin: Path, name: str) -> Iterator[str]:
    path = PurePosixPath(name)
    if path.is_absolute() or not path.parts or ".." in path.parts or ".git" in path.parts:
        raise Blocked(Reason.POLICY_DENIED, f"copy names '{name}', which is not a path inside the workspace.")
    matches = [origin / path] if (origin / path).exists() else sorted(origin.glob(str(path)))
    if not matches:
        raise Blocked(Reason.PREPARATION_FAILED, f"copy names '{name}', which is not in {origin}.")
    for match in matches:
        for file in sorted(match.rglob("*")) if match.is_dir() else [match]:
            if file.is_file() and ".git" not in file.relative_to(origin).parts:
                yield str(file.relative_to(origin))
