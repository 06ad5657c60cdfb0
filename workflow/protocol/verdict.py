"""The verdict: a result with evidence for every criterion, bound to contract, candidate and both attempts."""

from enum import StrEnum
from uuid import UUID

from pydantic import Field

from workflow.protocol import limits
from workflow.protocol.schema import Schema
from workflow.protocol.text import Digest, Excerpt, Sha


class Result(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNVERIFIED = "unverified"


class Evidence(Schema):
    """A reference that the Bridge has resolved: a path to its Git object, a check to its log's digest."""

    path: Excerpt | None = None
    lines: tuple[int, int] | None = None
    blob: Sha | None = None
    """The object at `path` in the candidate (in the base, for a deleted file). For ".", the whole tree."""
    excerpt: Excerpt | None = None
    """The cited lines, for display."""
    check: Excerpt | None = None
    """The `name` of a `CheckRun`."""
    log_digest: Digest | None = None


class CriterionResult(Schema):
    criterion: Excerpt
    result: Result
    feedback: Excerpt = ""
    evidence: list[Evidence] = Field(default=[], max_length=limits.EVIDENCE_PER_CRITERION)


class ReportCounts(Schema):
    """What a JUnit report says."""

    run: int
    failed: int
    skipped: int


class CheckRun(Schema):
    name: Excerpt
    """The criterion's id for its run on the candidate; `ID@base` and the like for any other run."""
    command: str
    exit_code: int | None
    """None if it timed out."""
    seconds: float
    log_digest: Digest
    tests: ReportCounts | None = None


class Verdict(Schema):
    contract_digest: Digest
    candidate: Sha
    work_attempt: UUID
    verify_attempt: UUID
    results: list[CriterionResult]
    checks: list[CheckRun]
    guarded_edits: list[Excerpt] = []
    notes: list[Excerpt] = []
    setup: str | None = None
    """The workspace's setup command, so that the receipt's commands can be run again elsewhere."""
    evidence_commit: Sha
