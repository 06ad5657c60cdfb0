"""What the Bridge keeps under `refs/heyaira/` in the user's repository."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from bridge.repository.objects import Objects
from bridge.repository.program import failing_as
from workflow.protocol.node import EarlierWork
from workflow.protocol.reasons import Reason

RECEIPT_FILE = "receipt.json"
_PINNED = "refs/heyaira/pinned/"


def work_ref(task: int, attempt: UUID) -> str:
    return f"refs/heyaira/{task}/work/{attempt}"


def evidence_ref(task: int, attempt: UUID) -> str:
    return f"refs/heyaira/{task}/evidence/{attempt}"


def receipt_ref(task: int, candidate: str) -> str:
    return f"refs/heyaira/{task}/receipt/{candidate}"


@dataclass(frozen=True)
class StartingPoint:
    commit: str
    kept: str | None = None
    """The earlier work in it, if any."""
    conflicts: list[str] = field(default_factory=list)
    """Files in which that work and a new base disagree. They hold conflict markers: tell the worker."""


class Kept:
    def __init__(self, objects: Objects) -> None:
        self._objects, self._source = objects, objects.source

    def pin(self, commit: str) -> None:
        """Keep a commit that a contract names, whatever the user rewrites or prunes."""
        if not self.is_pinned(commit):
            self._source.set_ref(_PINNED + commit, commit)

    def is_pinned(self, commit: str) -> bool:
        """Known without a process. False for a name, and for a ref that has been packed since."""
        return (
            commit.isalnum()
            and len(commit) in (40, 64)
            and (self._source.git_dir / _PINNED / commit).exists()
        )

    def work(self, task: int, attempt: UUID) -> str | None:
        return self._source.commit_at(work_ref(task, attempt))

    @failing_as(Reason.PREPARATION_FAILED, "start from the kept work")
    def starting_point(self, task: int, base: str, earlier: Sequence[EarlierWork]) -> StartingPoint:
        """The newest work that was kept, merged onto `base` if it had another; else `base` itself."""
        for work in earlier:
            kept = self.work(task, work.attempt) or (work.commit and self._source.commit_at(work.commit))
            if not kept or kept == work.base:
                continue
            if work.base == base:
                return StartingPoint(kept, kept)
            merged = self._objects.merge(base, kept, since=work.base)
            commit = self._objects.commit(merged.tree, [base], "Carry earlier work over to a new base")
            self.pin(commit)
            return StartingPoint(commit, kept, merged.conflicts)
        return StartingPoint(base)

    @failing_as(Reason.MISSING_EVIDENCE, "store the evidence")
    def evidence(self, task: int, attempt: UUID, files: Mapping[str, bytes | Path]) -> str:
        """Commit these files durably, and return the commit. A `Path` is streamed from disk."""
        return self._store(evidence_ref(task, attempt), f"Evidence of attempt {attempt}", files)

    @failing_as(Reason.SETTLEMENT_FAILED, "store the receipt")
    def receipt(self, task: int, candidate: str, envelope: bytes) -> str:
        ref = receipt_ref(task, candidate)
        return self._source.commit_at(ref) or self._store(
            ref, f"Receipt for {candidate}", {RECEIPT_FILE: envelope}
        )

    def _store(self, ref: str, message: str, files: Mapping[str, bytes | Path]) -> str:
        writer = self._objects.writer
        commit = writer.commit(writer.tree(files), [], message)
        self._source.set_ref(ref, commit)
        return commit
