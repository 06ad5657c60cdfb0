"""Keeping copied files and credentials out of commits, at the least cost to the work around it."""

import filecmp
import mmap
import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from bridge.repository.checkout import Checkout
from bridge.repository.debris import allow
from bridge.sandbox.given import credentials_in_file
from bridge.supervision.credentials import is_short, places_of
from bridge.supervision.masking import MASK
from workflow.protocol import limits

# Shorter content, such as a version number, turns up in honest files by chance.
_TELLING_BYTES = 16


class Leaks:
    """What the base holds too, in .env.example perhaps, is no secret."""

    def __init__(self, checkout: Checkout, credentials: Iterable[str] = ()) -> None:
        """`credentials` are those that the agent was given in other ways than in copied files."""
        self._objects, self._base = checkout.objects, checkout.record.base
        self.paths = {checkout.path / path for path in checkout.copied.paths()}
        """Where the copied files were put."""
        self._inodes = checkout.copied.inodes()
        self._by_size: dict[int, list[Path]] = defaultdict(list)
        for original in checkout.copied.originals():
            self._by_size[original.stat().st_size].append(original)
        self._is_public = cache(self._in_base)
        self._secrets = sorted({*credentials, *self._secrets_of(checkout.copied.confidential())}, key=len)[
            ::-1
        ]

    def copies(self, root: Path, paths: Iterable[str]) -> set[str]:
        """Those `paths` under `root` that are a copied file, by name, identity or content."""
        return {path for path in paths if self.paths and self._is_copy(root / path)}

    def mask(self, root: Path, paths: Iterable[str]) -> set[str]:
        """Overwrite the secrets in these files, and name those that held any."""
        return {path for path in paths if self._secrets and self._mask(root / path)}

    def revealed_by(self, data: bytes | mmap.mmap) -> list[str]:
        held = (each for each in self._secrets if next(places_of(each, data), None) is not None)
        return [each for each in held if not self._is_public(each)]

    def _secrets_of(self, files: list[Path]) -> Iterator[str]:
        for file in files:
            yield from credentials_in_file(file)
            if file.stat().st_size <= limits.SECRET_FILE_BYTES and not self._is_tracked(file):
                content = file.read_bytes().strip()
                yield from [os.fsdecode(content)] if len(content) >= _TELLING_BYTES else []

    def _is_copy(self, file: Path) -> bool:
        status = file.lstat()
        if file in self.paths or status.st_ino in self._inodes:
            return True
        alike = self._by_size.get(status.st_size, []) if stat.S_ISREG(status.st_mode) else []
        return any(
            filecmp.cmp(file, original, shallow=False)
            and original.read_bytes().strip()
            and not self._is_tracked(original)
            for original in alike
        )

    def _mask(self, file: Path) -> bool:
        """At the same length, so that a binary file keeps its shape."""
        if file.is_symlink() or not file.stat().st_size:
            return False
        allow(file, stat.S_IWUSR)
        with file.open("r+b") as stream, mmap.mmap(stream.fileno(), 0) as data:
            found = self.revealed_by(data)
            for secret in found:
                size = len(os.fsencode(secret))
                for at in places_of(secret, data):
                    data[at : at + size] = (MASK * (size >= len(MASK))).encode().ljust(size, b"*")
        return bool(found)

    def _is_tracked(self, original: Path) -> bool:
        return self._objects.blob_id(original) in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        return {entry.id for entry in self._objects.files(self._base).values()}

    def _in_base(self, secret: str) -> bool:
        if "\n" in secret:  # Git would look for each line alone.
            return False
        search = ("grep", "-qFw" if is_short(secret) else "-qF", "-f", "-", self._base)
        return not self._objects.git.attempt(*search, stdin=os.fsencode(secret)).returncode
