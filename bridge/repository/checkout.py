"""A private checkout: a folder for an agent or a check, and beside it the Bridge's own record of it."""

import hashlib
import os
import posixpath
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from bridge.repository.copied import CopiedFiles
from bridge.repository.debris import clear_debris
from bridge.repository.objects import Objects
from bridge.repository.program import Git, failing_as, terminated
from workflow.protocol.reasons import Reason
from workflow.protocol.schema import Schema

TREE, CONTROL, RECORD = "checkout", "control", "record.json"


class Record(Schema):
    commit: str
    base: str
    shown: str
    """`commit`, with each submodule's files in place of its link."""
    submodules: list[str] = []
    converts: bool = False
    """The base asks for other bytes in a work tree than in Git, for some files."""


def control_git(objects: Objects, folder: Path) -> Git:
    """Git with the Bridge's own git dir and index. The checkout's .git is never opened.

    The index tells a change by a file's ctime, which no program can set back, and by its content
    while that time is too recent to tell.
    """
    git = objects.bound_to(folder / CONTROL).using(GIT_WORK_TREE=folder / TREE)
    return Git(folder / TREE, git.environment, {**git.settings, "core.fsyncMethod": "batch"})


class Checkout:
    """A sandbox must let `path` be written and `readable` be read, and hide `Repository.hidden`."""

    def __init__(
        self,
        objects: Objects,
        folder: Path,
        record: Record,
        readable: list[Path],
        on_discard: Callable[[], None],
    ) -> None:
        self.objects, self.record, self.readable = objects, record, readable
        self.path, self.control = folder / TREE, folder / CONTROL
        self.commit = record.commit
        self.git = control_git(objects, folder)
        self.copied = CopiedFiles(self.path, self.control / "copied")
        self._on_discard: Callable[[], None] | None = on_discard

    @failing_as(Reason.PREPARATION_FAILED, "copy files into the checkout")
    def copy_in(self, names: Iterable[str]) -> list[str]:
        """Copy untracked files, folders or globs from the user's tree. No commit will hold them."""
        copied = self.copied.copy(self.objects.source.path, names)
        if copied:
            with (self.path / ".git/info/exclude").open("ab") as excludes:
                excludes.writelines(os.fsencode(f"/{path}\n") for path in copied)
        return copied

    @failing_as(Reason.MISSING_EVIDENCE, "look at the checkout")
    def changed(self) -> list[str]:
        """Tracked files that are no longer as in the commit. End the checkout's processes first."""
        clear_debris(self.path, self.control, only=self._tracked_folders)
        return list(self.status(untracked=False))

    @failing_as(Reason.MISSING_EVIDENCE, "put the checkout's files back")
    def restore(self) -> list[str]:
        """Put changed tracked files back, and name them."""
        if changed := self.changed():
            self.git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=terminated(changed))
        return changed

    def discard(self) -> None:
        """Delete the checkout, in the background."""
        on_discard, self._on_discard = self._on_discard, None
        if on_discard:
            on_discard()

    def status(self, *, untracked: bool) -> dict[str, str]:
        """Git's letter for each path that differs: D for deleted, ? for new and not ignored."""
        options = (
            "--porcelain",
            "-z",
            "--no-renames",
            "--ignore-submodules=all",
            "-uall" if untracked else "-uno",
        )
        letters = {record[3:]: record[1] for record in self.git.records("status", *options)}
        return {
            path: letter for path, letter in letters.items() if letter != "M" or not self._as_stored(path)
        }

    def _as_stored(self, path: str) -> bool:
        """A file committed against its own line-end rule looks changed to Git, though it is untouched."""
        file = self.path / path
        if not self.record.converts or file.is_symlink() or not os.access(file, os.R_OK):
            return False
        entry, status = self.objects.files(self.record.shown)[path], file.stat()
        start = hashlib.new(self.objects.source.object_format, b"blob %d\0" % status.st_size)
        with file.open("rb") as stream:
            same = hashlib.file_digest(stream, lambda: start).hexdigest() == entry.id
        return same and bool(status.st_mode & 0o100) == (entry.mode == "100755")

    @cached_property
    def _tracked_folders(self) -> set[str]:
        folders: set[str] = set()
        level = {path.rpartition("/")[0] for path in self.objects.files(self.record.shown)}
        while level := level - folders:
            folders |= level
            level = set(map(posixpath.dirname, level))
        return folders
