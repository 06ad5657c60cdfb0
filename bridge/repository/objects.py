"""Reading and making Git objects, under none of the user's or a checkout's configuration."""

import hashlib
import os
import posixpath
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar
from uuid import uuid4

from bridge.repository.attributes import conversions
from bridge.repository.program import NO_CONFIGURATION, Git, lay_out, terminated
from bridge.repository.source import Source
from bridge.repository.standing import Standing
from bridge.repository.writing import Writer
from workflow.protocol import limits

SYMLINK, SUBMODULE, FOLDER = "120000", "160000", "040000"
T = TypeVar("T")

_RAW_CHANGES = ("-r", "-z", "--no-renames", "--no-commit-id", "--ignore-submodules=none")
_REMEMBERED = 256
_SMALL_BYTES = 16 * limits.KIB


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Change(NamedTuple):
    """One path that differs between two commits. A move is a deletion and an addition."""

    path: str
    old: Entry | None
    new: Entry | None


@dataclass(frozen=True)
class MergedTree:
    tree: str
    conflicts: list[str]
    """If there are any, `tree` holds them between conflict markers."""


class Objects:
    """A git dir of the Bridge's own over the source's objects. Paths are as `os.fsdecode` gives them."""

    def __init__(self, source: Source, git_dir: Path) -> None:
        self.source = source
        self._git_dir = git_dir
        self.git = self.private(git_dir, "ref: refs/heads/none", "[core]\n\tbare = true\n")
        self.writer = Writer(self.git, source.edition)
        self._differ = Standing(self.git, source.edition, "diff-tree", "--stdin", *_RAW_CHANGES)
        self._listings: dict[str, Mapping[str, Entry]] = {}
        self._lock = threading.Lock()
        self._trees: dict[str, str] = {}
        self._parents: dict[str, str] = {}
        self._small_blobs: dict[str, bytes] = {}
        self.conversions = lru_cache(maxsize=16)(
            lambda commit: conversions(self.files_named(commit, ".gitattributes"))
        )

    def private(self, git_dir: Path, head: str, config: str = "") -> Git:
        lay_out(git_dir, self.source.object_format, head, config)
        (git_dir / "shallow").unlink(missing_ok=True)
        (git_dir / "shallow").symlink_to(self.source.git_dir / "shallow")
        return self.bound_to(git_dir)

    def bound_to(self, git_dir: Path) -> Git:
        settings = {"core.attributesFile": os.devnull, "core.excludesFile": os.devnull}
        adopted = [
            "core.sharedrepository",
            *["core.ignorecase", "core.precomposeunicode"] * (sys.platform == "darwin"),
        ]
        config = self.source.config
        settings |= {key: config[key] for key in adopted if key in config}
        git = Git(git_dir, self.source.git.environment, settings)
        return git.using(GIT_DIR=git_dir, GIT_OBJECT_DIRECTORY=self.source.objects, **NO_CONFIGURATION)

    def files(self, commit: str) -> Mapping[str, Entry]:
        """Every file, symlink and submodule of a commit, by path."""
        if (files := self._listings.get(commit)) is None:
            files = self._list(commit)
        # Small repositories keep the commits of every slot at hand, large ones those of one task.
        room = min(max(limits.LISTED_FILES // (len(files) + 1), 4), 64)
        with self._lock:
            _remember(self._listings, commit, files, room)
        return files

    def _list(self, commit: str) -> Mapping[str, Entry]:
        parent = self._parents.get(commit, "")
        if (before := self._listings.get(parent)) is not None:
            # A commit that was made here costs its changes, however large the repository.
            end = f"end {uuid4()}\n"  # Git repeats a line that names no commit.
            # It is also silent on a commit that is missing, so silence proves nothing.
            if raw := self._differ.ask(f"{commit} {parent}\n{end}", end).split("\0")[:-1]:
                files = {**before, **{change.path: change.new for change in changes_in(raw)}}
                return {path: entry for path in sorted(files) if (entry := files[path])}
        self.source.complete(commit)
        return dict(map(_listed, self.git.records("ls-tree", "-r", "-z", commit)))

    def entry(self, commit: str, path: str) -> Entry | None:
        """The file or folder at `path`; "." is the whole tree."""
        if path == ".":
            return Entry(FOLDER, self.tree_of(commit))
        if found := self.files(commit).get(path):
            return found
        if not any(name.startswith(f"{path}/") for name in self.files(commit)):
            return None
        return Entry(FOLDER, self.git.text("rev-parse", f"{commit}:{path}"))

    def behind_link(self, commit: str, path: str) -> str:
        """Where `path` points, if it is a symlink; else itself."""
        entry = self.files(commit).get(path)
        if not (entry and entry.mode == SYMLINK):
            return path
        target = os.fsdecode(self.read(commit, path) or b"")
        return posixpath.normpath(posixpath.join(posixpath.dirname(path), target))

    def read(self, commit: str, path: str) -> bytes | None:
        """A file's bytes or a symlink's target. None for a folder, a submodule or nothing."""
        found = self.files(commit).get(path)
        return self.git.run("cat-file", "blob", found.id) if found and found.mode != SUBMODULE else None

    def blobs(self, ids: Sequence[str]) -> list[bytes]:
        """Small ones are remembered: verification reads again what the freeze has just read."""
        found = {name: self._small_blobs.get(name) for name in ids}
        if wanted := [name for name, data in found.items() if data is None]:
            read = dict(zip(wanted, self.git.contents("\n".join([*wanted, ""]).encode()), strict=True))
            found |= read
            with self._lock:
                for name in [name for name in read if len(read[name]) <= _SMALL_BYTES][:_REMEMBERED]:
                    _remember(self._small_blobs, name, read[name], _REMEMBERED)
        return [found[name] or b"" for name in ids]

    def files_named(self, commit: str, name: str) -> dict[str, bytes]:
        """The content of each file of this name, outermost first."""
        files = self.files(commit)
        paths = [p for p in files if p.endswith(name) and posixpath.basename(p) == name and files[p].is_file]
        paths.sort(key=lambda path: path.count("/"))
        return dict(zip(paths, self.blobs([files[path].id for path in paths]), strict=True))

    def blob_id(self, file: Path) -> str:
        """The id that the file's bytes have in Git, unconverted."""
        header = hashlib.new(self.source.object_format, b"blob %d\0" % file.stat().st_size)
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: header).hexdigest()

    def tree_of(self, commit: str) -> str:
        tree = self._trees.get(commit) or self.git.text("rev-parse", "--verify", f"{commit}^{{tree}}")
        self._note_tree(commit, tree)
        return tree

    def _note_tree(self, commit: str, tree: str) -> None:
        with self._lock:
            _remember(self._trees, commit, tree, _REMEMBERED)

    def has(self, commit: str) -> bool:
        return self.git.attempt("cat-file", "-e", f"{commit}^{{commit}}").returncode == 0

    def merge_base(self, one: str, other: str) -> str | None:
        return one if one == other else self.git.text("merge-base", one, other, accept=(0, 1)) or None

    def descends(self, commit: str, ancestor: str) -> bool:
        return self.merge_base(commit, ancestor) == ancestor

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        commit = self.writer.commit(tree, parents, message)
        self._note_tree(commit, tree)
        with self._lock:
            _remember(self._parents, commit, next(iter(parents), ""), _REMEMBERED)
        return commit

    def merge(self, ours: str, theirs: str, since: str | None = None) -> MergedTree:
        """With `since`, just what `theirs` changed after it is merged, however the histories relate."""
        if self.source.promisor:
            for commit in filter(None, (ours, theirs, since or self.merge_base(ours, theirs))):
                self.source.complete(commit)
        if since:
            ours = self.commit(self.tree_of(ours), [since], "ours")
        arguments = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
        tree, *conflicts = self.git.records(*arguments, accept=(0, 1))
        return MergedTree(tree, conflicts)

    def set_entries(self, git: Git, entries: Mapping[str, Entry | None]) -> None:
        """In `git`'s index. None removes a path."""
        nothing = "00" * hashlib.new(self.source.object_format).digest_size
        removals = [f"0 {nothing}\t{path}" for path, entry in entries.items() if not entry]
        additions = [f"{entry.mode} {entry.id}\t{path}" for path, entry in entries.items() if entry]
        git.run("update-index", "-z", "--index-info", stdin=terminated(removals + additions))

    def edited(self, commit: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree of `commit` with these paths set, or removed where None."""
        with tempfile.TemporaryDirectory(dir=self._git_dir) as folder:
            git = self.git.using(GIT_INDEX_FILE=Path(folder, "index"))
            git.run("read-tree", commit)
            self.set_entries(git, entries)
            return git.text("write-tree", "--missing-ok")

    def overlay(
        self, commit: str, other: str, paths: Iterable[str], written: Mapping[str, bytes] | None = None
    ) -> str:
        """A commit on `commit` in which these files are as in `other`, or gone if it has none there.

        `written` adds files by content. It has none of `other`'s history and no ref: it is for checking out.
        """
        ours, theirs = self.files(commit), self.files(other)
        entries = {path: theirs.get(path) for path in paths}
        for path, data in (written or {}).items():
            mode = ours[path].mode if path in ours and ours[path].is_file else "100644"
            entries[path] = Entry(mode, self.writer.blob(data))
        return self.commit(self.edited(commit, entries), [commit], "Overlay")


def changes_in(raw: list[str]) -> list[Change]:
    """From the records of a raw diff without renames."""
    changes = []
    for header, path in zip(raw[::2], raw[1::2], strict=True):
        old_mode, new_mode, old, new, _ = header.lstrip(":\n").split()
        sides = (
            Entry(mode, name) if int(mode) else None for mode, name in ((old_mode, old), (new_mode, new))
        )
        changes.append(Change(path, *sides))
    return changes


def _remember(recent: dict[str, T], key: str, value: T, room: int) -> None:
    recent.pop(key, None)
    recent[key] = value
    for oldest in list(recent)[:-room]:
        del recent[oldest]


def _listed(record: str) -> tuple[str, Entry]:
    header, path = record.split("\t", 1)
    mode, _, name = header.split()
    return path, Entry(sys.intern(mode), name)
