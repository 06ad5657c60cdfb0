"""Reads commits' files for the rules in `guard`, and makes the commits that they ask for."""

from collections.abc import Iterable
from functools import partial

from bridge.errors import Blocked
from bridge.repository.objects import SUBMODULE, Objects
from bridge.shell import path_from
from bridge.verification.guard import Change, Swap, patterns
from bridge.verification.reach import Read
from bridge.verification.suspects import language_of
from workflow.protocol.contract import Contract, HeldOut
from workflow.protocol.reasons import Reason


class Trees:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self._blobs: dict[str, bytes] = {}

    def reader(self, commit: str) -> Read:
        return partial(self.read, commit)

    def read(self, commit: str, path: str) -> bytes | None:
        self.load([commit], [path])
        entry = self.objects.files(commit).get(path)
        return self._blobs.get(entry.id) if entry else None

    def load(self, commits: list[str], paths: Iterable[str]) -> None:
        """Read many files with one process, ahead of `read`."""
        entries = (self.objects.files(commit).get(path) for path in paths for commit in commits)
        ids = list({e.id for e in entries if e and e.mode != SUBMODULE and e.id not in self._blobs})
        self._blobs.update(zip(ids, self.objects.blobs(ids), strict=True))

    def change(self, contract: Contract, setup: str | None, candidate: str) -> Change:
        base = contract.base
        before, after = self.objects.files(base), self.objects.files(candidate)
        differing = before.items() ^ after.items()
        paths = sorted({path for path, _ in differing})
        links = frozenset(path for path, entry in differing if not entry.is_file)
        words = (word for criterion in contract.criteria for word in (criterion.command or "").split())
        named = (path_from(contract.workdir, word) for word in words)
        self.load([base, candidate], filter(language_of, [*paths, *named]))
        return Change(
            contract,
            setup,
            candidate,
            paths,
            links,
            self.reader(base),
            self.reader(candidate),
            lambda: list(before),
        )

    def swapped(self, commit: str, other: str, swap: Swap) -> str:
        return self.objects.overlay(commit, other, swap.whole, swap.blended) if swap else commit

    def with_held_out(self, commit: str, held_out: HeldOut) -> str:
        """Whatever `commit` has of its own under the held-out paths goes: it could only interfere."""
        if not self.objects.has(held_out.commit):
            detail = f"The repository lacks commit {held_out.commit[:12]}, which has the held-out files."
            raise Blocked(Reason.MISSING_EVIDENCE, detail)
        spec = patterns(tuple(held_out.paths))
        hidden = list(filter(spec.match_file, self.objects.files(held_out.commit)))
        if not hidden:
            raise Blocked(Reason.MISSING_EVIDENCE, f"No file at '{held_out.ref}' matches the held-out paths.")
        own = filter(spec.match_file, self.objects.files(commit))
        return self.objects.overlay(commit, held_out.commit, [*hidden, *own])


def guarded_edits(objects: Objects, contract: Contract, setup: str | None, commit: str) -> frozenset[str]:
    """Those of the paths that `commit` changes against the base which are checks, for flagging a diff."""
    return frozenset(Trees(objects).change(contract, setup, commit).guarded)
