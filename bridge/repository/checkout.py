"""A private checkout: a folder for an agent or a check, and beside it the Bridge's own record of it."""

import json
import os
import posixpath
import stat
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from bridge.errors import Blocked
from bridge.repository import lfs
from bridge.repository.copied import CopiedFiles
from bridge.repository.debris import allow, clear_debris, make_folder
from bridge.repository.history import Histories
from bridge.repository.objects import Objects
from bridge.repository.program import Git, failing_as, terminated
from bridge.repository.source import content
from workflow.protocol.reasons import Reason


@dataclass(frozen=True)
class Record:
    commit: str
    base: str
    links: list[str]
    """The paths of the commit's submodules."""


def control_git(objects: Objects, tree: Path, control: Path, base: str) -> Git:
    """Git with the Bridge's own git dir and index. The checkout's .git is never opened.

    The index tells a change by a file's ctime, which no program can set back, and by its content
    while that time is too recent to tell.
    """
    settings = {"core.safecrlf": "false", "checkout.workers": "0"}
    if lfs.ATTRIBUTE in objects.conversions(base):
        settings |= lfs.settings(objects.source, control)
    return objects.bound_to(control).at(tree).configured(settings)


@dataclass
class Checkout:
    """A sandbox must hide `Repository.hidden`, yet let `path` be written and `readable` be read."""

    objects: Objects
    histories: Histories
    path: Path
    control: Path
    record: Record
    readable: list[Path] = field(default_factory=list)
    submodules: dict[str, "Checkout"] = field(default_factory=dict)
    on_discard: list[Callable[[], None]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.commit = self.record.commit
        self.git = control_git(self.objects, self.path, self.control, self.record.base)
        self.copied = CopiedFiles(self.path, self.control / "copied")
        self.uses_lfs = lfs.ATTRIBUTE in self.objects.conversions(self.record.base)

    @failing_as(Reason.PREPARATION_FAILED, "copy files into the checkout")
    def copy_in(self, names: Collection[str]) -> list[str]:
        """Copy untracked files, folders or globs from the user's tree. No commit will hold them."""
        if names and self.objects.source.url:
            raise Blocked(
                Reason.POLICY_DENIED, "`copy` needs a workspace with a `path`; a `url` has no such files."
            )
        copied = self.copied.copy(self.objects.source.path, names)
        if copied:
            with (self.path / ".git/info/exclude").open("ab") as excludes:
                excludes.writelines(os.fsencode(f"/{path}\n") for path in copied)
        return copied

    @failing_as(Reason.MISSING_EVIDENCE, "look at the checkout")
    def changed(self) -> list[str]:
        """Tracked files that are no longer as in the commit. End the checkout's processes first."""
        changed = self._own_changes()
        for path, inner in self.submodules.items():
            changed += [f"{path}/{name}" for name in inner.changed()] if self.has_folder(path) else [path]
        return changed

    @failing_as(Reason.MISSING_EVIDENCE, "put the checkout's files back")
    def restore(self) -> list[str]:
        """Put changed tracked files back, and name them."""
        if changed := self._own_changes():
            self.git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=terminated(changed))
        for path, inner in self.submodules.items():
            for folder in (*reversed(Path(path).parents), Path(path)):
                make_folder(self.path / folder)
            changed += [f"{path}/{name}" for name in inner.restore()]
        return changed

    @failing_as(Reason.PREPARATION_FAILED, "look at what setup left")
    def after_setup(self) -> None:
        """What setup did is not the agent's work: undo its edits, and note the files that it made."""
        self.restore()
        clear_debris(self.path)
        self._note_leftovers()

    def left_by_setup(self) -> set[str]:
        """Files that setup made and nobody has touched since."""
        noted = json.loads(content(self.control / "setup.json") or "{}")
        return {path for path, changed_at in noted.items() if self._changed_at(path) == changed_at}

    def _note_leftovers(self) -> None:
        paths = list(self.status(untracked=True))
        for nested in [path for path in paths if path.endswith("/")]:
            paths += [str(file.relative_to(self.path)) for file in (self.path / nested).rglob("*")]
        (self.control / "setup.json").write_text(json.dumps({path: self._changed_at(path) for path in paths}))
        for inner in self.submodules.values():
            inner._note_leftovers()

    def _changed_at(self, path: str) -> int | None:
        return (self.path / path).lstat().st_ctime_ns if os.path.lexists(self.path / path) else None

    def discard(self) -> None:
        """Delete the checkout, in the background."""
        while self.on_discard:
            self.on_discard.pop()()

    def status(self, *, untracked: bool) -> dict[str, str]:
        """Git's letter for each path that differs: D for deleted, ? for new and not ignored."""
        options = (
            "--porcelain",
            "-z",
            "--no-renames",
            "--ignore-submodules=all",
            "-uall" if untracked else "-uno",
        )
        letters = {
            record[3:]: record[1] for record in self.git.records("status", *options) if record[1] != " "
        }
        return {
            path: letter for path, letter in letters.items() if letter != "M" or not self._as_stored(path)
        }

    def shield_submodules(self, paths: Iterable[str]) -> None:
        """Keep Git from opening their .git."""
        self.git.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=terminated(paths))

    def has_folder(self, path: str) -> bool:
        return os.path.realpath(self.path / path) == str(self.path / path) and (self.path / path).is_dir()

    def is_empty(self, folder: str) -> bool:
        allow(self.path / folder, stat.S_IRWXU)
        return not any((self.path / folder).iterdir())

    def make_safe_to_read(self) -> None:
        clear_debris(self.path, only=self._tracked_folders)

    def _own_changes(self) -> list[str]:
        self.make_safe_to_read()
        return list(self.status(untracked=False))

    def _as_stored(self, path: str) -> bool:
        """A file committed against its own line-end rule looks changed to Git, though it is untouched."""
        file, entry = self.path / path, self.objects.files(self.commit).get(path)
        if (
            not self.objects.conversions(self.record.base)
            or file.is_symlink()
            or not os.access(file, os.R_OK)
        ):
            return False
        mode = "100755" if file.stat().st_mode & stat.S_IXUSR else "100644"
        return entry == (mode, self.objects.blob_id(file))

    @cached_property
    def _tracked_folders(self) -> set[str]:
        folders: set[str] = set()
        level = {path.rpartition("/")[0] for path in self.objects.files(self.commit)}
        while level := level - folders:
            folders |= level
            level = set(map(posixpath.dirname, level))
        return folders
