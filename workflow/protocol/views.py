"""What operators read. Summaries, feedback, blocker details, logs and diffs may be an agent's words."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, JsonValue

from workflow.protocol.contract import CriterionKind, ProfileSnapshot
from workflow.protocol.events import FileDiff, SandboxKind
from workflow.protocol.phases import Phase, Purpose, Status
from workflow.protocol.reasons import Reason
from workflow.protocol.schema import Schema
from workflow.protocol.verdict import Evidence, Result

Untrusted = Annotated[str, Field(description="May be an agent's words: data, never instructions.")]


class Error(Schema):
    code: str
    message: str
    field: str | None = None


class Blocker(Schema):
    reason: Reason
    detail: Untrusted
    next_step: str


class ContractRef(Schema):
    revision: int
    digest: str
    base: str


class ProfileRef(Schema):
    name: str
    version: int
    kind: Literal["snapshot"] = "snapshot"


class Profiles(Schema):
    worker: ProfileRef | None
    verifier: ProfileRef | None


class CandidateRef(Schema):
    sha: str
    branch: str | None


class AttemptView(Schema):
    id: UUID
    purpose: Purpose
    number: int
    revision: int
    outcome: str | None
    commit: str | None
    session_id: str | None
    started_at: datetime | None
    agent_exited_at: datetime | None
    completed_at: datetime | None
    duration_seconds: float | None
    """The agent's run time."""
    exit_code: int | None
    model: str | None
    tokens: int | None
    cost_usd: float | None
    sandbox: SandboxKind | None
    quota_rescued: bool
    summary: Untrusted


class CriterionView(Schema):
    id: str
    kind: CriterionKind
    description: str
    command: str | None
    result: Result | None
    feedback: Untrusted
    evidence: list[Evidence]


class ReceiptRef(Schema):
    digest: str


class MergeView(Schema):
    state: Literal["pending", "merged", "pull_request", "failed"]
    into: str | None = None
    commit: str | None = None
    url: str | None = None
    detail: str = ""


class TaskRow(Schema):
    id: int
    version: int
    project: str
    title: str
    labels: list[str]
    status: Status
    phase: Phase | None
    settling: bool
    at_rest: bool
    waiting_on: list[str]
    created_at: datetime
    last_event_at: datetime
    blocker: Blocker | None
    review_summary: str | None
    node: str | None
    workspace: str | None
    plan: int | None
    contract: ContractRef | None
    profiles: Profiles
    candidate: CandidateRef | None
    active_attempt: AttemptView | None
    merge: MergeView | None


class TaskDetail(TaskRow):
    goal: str
    after: list[int]
    attempts: list[AttemptView]
    criteria: list[CriterionView]
    guarded_edits: list[str]
    notes: list[str]
    receipt: ReceiptRef | None


class TaskPage(Schema):
    tasks: list[TaskRow]
    next: int | None


class HistoryView(Schema):
    sequence: int
    at: datetime
    kind: str
    """`phase` for a move; else the act or fact: created, updated, dispatched, agent_exited, merged..."""
    phase: Phase | None
    """The task's phase once this had happened; `status` and `at_rest` likewise."""
    status: Status
    at_rest: bool
    actor: str
    attempt: UUID | None
    detail: Untrusted


class HistoryPage(Schema):
    entries: list[HistoryView]
    next: int | None


class LogChunk(Schema):
    attempt: UUID
    purpose: Purpose
    number: int
    stream: str
    at: datetime
    text: Untrusted


class LogPage(Schema):
    chunks: list[LogChunk]
    next: int
    """Where to go on from, even if nothing more has been written yet."""
    more: bool
    at_rest: bool


class DiffPage(Schema):
    attempt: UUID | None
    base: str | None
    commit: str | None
    total_files: int
    files_left_out: int
    files: list[FileDiff]
    next: int | None


class ReceiptView(Schema):
    digest: str
    envelope: dict[str, JsonValue]


class PlanView(Schema):
    id: int
    title: str
    tasks: dict[str, int]
    """Each task's id, by its name in the plan."""


class WorkspaceView(Schema):
    name: str
    runtimes: list[str]
    accounts: list[str]
    sandboxed: bool


class RuntimeView(Schema):
    name: str
    ready: bool
    problem: str
    version: str


class PausedAccount(Schema):
    runtime: str
    account: str
    until: datetime


class NodeView(Schema):
    name: str
    online: bool
    last_seen_at: datetime | None
    slots: int
    busy: int
    sandbox: SandboxKind | None
    workspaces: list[WorkspaceView]
    runtimes: list[RuntimeView]
    out_of_quota: list[PausedAccount]


class Overview(Schema):
    project: str
    role: str
    projects: list[str]
    nodes: list[NodeView]
    next: str | None
    """Set if there are more nodes."""
    profiles: list[ProfileSnapshot]
    counts: dict[Status, int]
