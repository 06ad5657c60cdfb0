"""Freezing a checkout: one look at its files, stored as a commit under the attempt's own ref."""

import posixpath
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from bridge.repository.checkout import Checkout
from bridge.repository.debris import allow, clear_debris
from bridge.repository.kept import work_ref
from bridge.repository.objects import SYMLINK, Objects
from bridge.repository.program import failing_as, terminated
from bridge.repository.rules import ignored_at
from workflow.protocol.events import KeptWork
from workflow.protocol.reasons import Reason


@dataclass(frozen=True)
class Frozen:
    work: KeptWork
    notes: list[str]
    """What was left out and why, as lines for the attempt's log."""


@failing_as(Reason.SETTLEMENT_FAILED, "keep the work")
def freeze(
    checkout: Checkout, task: int, attempt: UUID, message: str, result_files: Sequence[str] = ()
) -> Frozen:
    """End the checkout's processes first. The commit is on disk in the user's repository on return."""
    objects, record = checkout.objects, checkout.record
    clear_debris(checkout.path, checkout.control)
    letters = checkout.status(untracked=True)
    gone = [path for path, letter in letters.items() if letter == "D"]
    present = {path for path, letter in letters.items() if letter != "D"}
    new = {path for path in present if letters[path] == "?"}
    if record.commit != record.base or any(posixpath.basename(p) == ".gitignore" for p in letters):
        present -= ignored_at(objects, record.base, new, checkout.control)
    for path in present:
        allow(checkout.path / path, stat.S_IRUSR)
    copied = checkout.copied.among(present, checkout.copied.contents())
    kept = sorted(present - copied)

    if gone:
        checkout.git.run("update-index", "--force-remove", "-z", "--stdin", stdin=terminated(gone))
    if kept:
        checkout.git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=terminated(kept))
    tree = checkout.git.text("write-tree")
    commit = (
        record.commit
        if tree == objects.tree_of(record.commit)
        else objects.commit(tree, [record.commit], message)
    )
    objects.source.set_ref(work_ref(task, attempt), commit)

    renamed = sorted(copied.difference(checkout.copied.paths()))
    notes = [f"Left out {path}: it holds a file that policy copied in." for path in renamed]
    return Frozen(describe(objects, commit, record.base, result_files, tree), notes)


def describe(
    objects: Objects, commit: str, base: str, result_files: Sequence[str], tree: str = ""
) -> KeptWork:
    tree = tree or objects.tree_of(commit)
    missing = [path for path in result_files if not _is_result(objects, commit, path)]
    return KeptWork(commit=commit, tree=tree, changed=tree != objects.tree_of(base), missing_results=missing)


def _is_result(objects: Objects, commit: str, path: str) -> bool:
    entry = objects.files(commit).get(path)
    if entry and entry.mode == SYMLINK:
        target = (objects.read(commit, path) or b"").decode(errors="replace")
        path = posixpath.normpath(Path(path).parent / target)
        entry = objects.files(commit).get(path)
    return bool(
        entry and entry.is_file and (objects.read(commit, path) or b"").removeprefix(b"\xef\xbb\xbf").strip()
    )
