"""Freezing a checkout: one look at its files, stored as a commit under the attempt's own ref."""

import posixpath
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from bridge.repository import lfs
from bridge.repository.adoption import adopt, agents_head
from bridge.repository.checkout import Checkout
from bridge.repository.copied import reveals
from bridge.repository.debris import allow, clear_debris
from bridge.repository.kept import work_ref
from bridge.repository.objects import SUBMODULE, SYMLINK, Change, Objects
from bridge.repository.program import failing_as, terminated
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
    objects, ref = checkout.objects, work_ref(task, attempt)
    blobs = (
        {entry.id for entry in objects.files(checkout.record.base).values()}
        if checkout.copied.paths()
        else ()
    )
    # A copied file that the base holds too, as .env.example perhaps, is no secret.
    secrets = {content for content in checkout.copied.contents() if objects.blob_id(content) not in blobs}
    freezing = _Freezing(checkout, ref, message, secrets)
    commit, tree = freezing.commit(checkout)
    objects.source.set_ref(ref, commit)
    return Frozen(describe(objects, commit, checkout.record.base, result_files, tree), freezing.notes)


@dataclass
class _Freezing:
    top: Checkout
    ref: str
    message: str
    secrets: set[bytes]
    notes: list[str] = field(default_factory=list)

    def commit(self, checkout: Checkout) -> tuple[str, str]:
        objects, start = checkout.objects, checkout.commit
        checkout.make_safe_to_read()
        links = self._submodule_edits(checkout)
        clear_debris(checkout.path, aside=checkout.control)
        self._stage(checkout, links)
        tree = checkout.git.text("write-tree")
        if tree == objects.tree_of(start):
            return start, tree
        commit = objects.commit(tree, [start], self.message)
        head = agents_head(checkout)
        if head and head != start:
            if not checkout.uses_lfs and adopt(
                checkout, head, lambda *made: self._allows(checkout, commit, *made)
            ):
                commit = head if tree == objects.tree_of(head) else objects.commit(tree, [head], self.message)
            else:
                self.notes.append("One commit of the agent's files replaces its own commits.")
        if checkout.uses_lfs:
            lfs.make_durable(objects.source, start, commit)
        return commit, tree

    def _submodule_edits(self, checkout: Checkout) -> list[str]:
        """Index lines for the submodules that are gone, or whose changed files are now committed there."""
        edits = []
        for path in checkout.record.links:
            inner = checkout.submodules.get(path)
            if not checkout.has_folder(path):
                edits.append(f"0 {'0' * len(checkout.commit)}\t{path}")
            elif inner and not inner.is_empty() and (commit := self.commit(inner)[0]) != inner.commit:
                inner.objects.source.set_ref(self.ref, commit)
                edits.append(f"{SUBMODULE} {commit}\t{path}")
                self.notes.append(
                    f"Submodule {path} changed: push its commit {commit[:12]} before this work."
                )
        return edits

    def _stage(self, checkout: Checkout, links: list[str]) -> None:
        git, record = checkout.git, checkout.record
        if links:
            git.run("update-index", "-z", "--index-info", stdin=terminated(links))
            checkout.shield_submodules(
                [edit.partition("\t")[2] for edit in links if edit.startswith(SUBMODULE)]
            )
        letters = checkout.status(untracked=True)
        gone = [path for path, letter in letters.items() if letter == "D"]
        present = letters.keys() - gone - checkout.left_by_setup()
        if record.commit != record.base or any(posixpath.basename(path) == ".gitignore" for path in letters):
            present -= checkout.ignored_at(record.base, [path for path in present if letters[path] == "?"])
        for path in present:
            allow(checkout.path / path, stat.S_IRUSR)
        copied = self.top.copied.among(checkout.path, present, self.secrets)
        known = {self.top.path / path for path in self.top.copied.paths()}
        strays = sorted(path for path in copied if checkout.path / path not in known)
        self.notes += [f"Left out {path}: it holds a file that policy copied in." for path in strays]
        # Git refuses to store such a link, and would fail the whole freeze over it.
        unstorable = {
            p for p in present if p.lower().endswith(".gitmodules") and (checkout.path / p).is_symlink()
        }
        if gone:
            git.run("update-index", "--force-remove", "-z", "--stdin", stdin=terminated(gone))
        if kept := sorted(present - copied - unstorable):
            git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=terminated(kept))

    def _allows(self, checkout: Checkout, final: str, changes: list[Change], contents: list[bytes]) -> bool:
        """Whether commits of the agent's hold only what the final one may."""
        held = checkout.objects.files(checkout.commit)
        added = {change.path for change in changes if change.new and change.path not in held}
        copied = {self.top.path / path for path in self.top.copied.paths()}
        left_out = added - checkout.objects.files(final).keys()
        return not (
            any(checkout.path / path in copied or (checkout.path / path).is_file() for path in left_out)
            or any(checkout.ignored_at(commit, left_out) for commit in {checkout.record.base, final})
            or any(reveals(content, self.secrets) for content in contents)
        )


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
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        entry = objects.files(commit).get(path)
    return bool(
        entry and entry.is_file and (objects.read(commit, path) or b"").removeprefix(b"\xef\xbb\xbf").strip()
    )
