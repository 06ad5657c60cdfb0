"""Freezing a checkout: one look at its files, stored as a commit under the attempt's own ref."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from bridge.repository import lfs
from bridge.repository.adoption import adopt, agents_head
from bridge.repository.checkout import Checkout
from bridge.repository.ignores import ignored_at
from bridge.repository.kept import work_ref
from bridge.repository.leaks import Leaks
from bridge.repository.objects import SUBMODULE, Change, Entry, Objects
from bridge.repository.program import failing_as
from bridge.repository.staging import stage
from workflow.protocol.events import KeptWork
from workflow.protocol.reasons import Reason


@dataclass(frozen=True)
class Frozen:
    work: KeptWork
    notes: list[str]
    """What was left out and why, as lines for the attempt's log."""


@failing_as(Reason.SETTLEMENT_FAILED, "keep the work")
def freeze(
    checkout: Checkout,
    task: int,
    attempt: UUID,
    message: str,
    result_files: Sequence[str] = (),
    credentials: Iterable[str] = (),
) -> Frozen:
    """End the checkout's processes first. The commit is on disk in the user's repository on return."""
    objects, ref = checkout.objects, work_ref(task, attempt)
    freezing = _Freezing(ref, message, Leaks(checkout, credentials))
    commit, tree = freezing.commit(checkout)
    objects.source.set_ref(ref, commit)
    return Frozen(describe(objects, commit, checkout.record.base, result_files, tree), freezing.notes)


@dataclass
class _Freezing:
    ref: str
    message: str
    leaks: Leaks
    notes: list[str] = field(default_factory=list)

    def commit(self, checkout: Checkout) -> tuple[str, str]:
        objects, start = checkout.objects, checkout.commit
        if checkout.record.links:
            self._stage_submodules(checkout)
        self.notes += stage(checkout, self.leaks)
        tree = checkout.git.text("write-tree")
        if tree == objects.tree_of(start):
            return start, tree
        commit = objects.commit(tree, [start], self.message)
        head = agents_head(checkout)
        if head and head != start:
            # Large files in such commits would be in the agent's own LFS store alone.
            if not checkout.uses_lfs and adopt(checkout, head, partial(self._allows, checkout, commit)):
                commit = head if tree == objects.tree_of(head) else objects.commit(tree, [head], self.message)
            else:
                self.notes.append("One commit of the agent's files replaces its own commits.")
        if checkout.uses_lfs:
            lfs.make_durable(objects.source, start, commit)
        return commit, tree

    def _stage_submodules(self, checkout: Checkout) -> None:
        """Changed files in a submodule become a commit in the user's copy of that submodule."""
        checkout.make_safe_to_read()
        links: dict[str, Entry | None] = {}
        for path in checkout.record.links:
            inner = checkout.submodules.get(path)
            if not checkout.has_folder(path):
                links[path] = None
            elif checkout.is_empty(path):
                continue
            elif not inner:
                self.notes.append(f"Left out the files in {path}: that submodule is not initialised.")
            elif (commit := self.commit(inner)[0]) != inner.commit:
                inner.objects.source.set_ref(self.ref, commit)
                links[path] = Entry(SUBMODULE, commit)
                self.notes.append(f"Submodule {path} changed: push its commit {commit[:12]} first.")
        if links:
            checkout.objects.set_entries(checkout.git, links)
            checkout.shield_submodules(path for path, link in links.items() if link)

    def _allows(self, checkout: Checkout, final: str, changes: list[Change], contents: list[bytes]) -> bool:
        """Whether commits of the agent's hold only what the final one may."""
        held = checkout.objects.files(checkout.commit)
        added = {change.path for change in changes if change.new and change.path not in held}
        left_out = added - checkout.objects.files(final).keys()
        commits = {checkout.record.base, final}
        return not (
            (left_out and self.leaks.paths)  # Any of them could be a copied file in disguise.
            or any(os.path.lexists(checkout.path / path) for path in left_out)
            or any(ignored_at(checkout.objects, commit, left_out, checkout.control) for commit in commits)
            or any(map(self.leaks.revealed_by, contents))
        )


def describe(
    objects: Objects, commit: str, base: str, result_files: Sequence[str], tree: str = ""
) -> KeptWork:
    tree = tree or objects.tree_of(commit)
    missing = [path for path in result_files if not _is_result(objects, commit, path)]
    return KeptWork(commit=commit, tree=tree, changed=tree != objects.tree_of(base), missing_results=missing)


def _is_result(objects: Objects, commit: str, path: str) -> bool:
    path = objects.behind_link(commit, path)
    entry = objects.files(commit).get(path)
    return bool(
        entry and entry.is_file and (objects.read(commit, path) or b"").removeprefix(b"\xef\xbb\xbf").strip()
    )
