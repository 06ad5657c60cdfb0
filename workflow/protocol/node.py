"""A node's calls to the server. All are POSTs under `/api/v1/node/`, and all may be sent twice.

| Path                  | Sends         | Gets                |
| --------------------- | ------------- | ------------------- |
| `enroll`              | `Enrolment`   | `NodeCredentials`   |
| `report`              | `NodeReport`  | `ReportTaken`       |
| `heartbeat`           | `Heartbeat`   | `Owed`              |
| `claim`               | `Claim`       | `ClaimReply`        |
| `attempts/ID/events`  | `EventBatch`  | `EventsTaken`       |
| `attempts/ID/abandon` | `Abandonment` | `Acknowledged`      |
| `jobs`                | `{}`          | `jobs.OwedJobs`     |
| `jobs/ID`             | `jobs.JobResult` | `Acknowledged`   |

A 4xx reply is final; a 5xx reply or none is worth sending again.
"""

from enum import StrEnum
from typing import Annotated
from uuid import UUID, uuid4

from pydantic import Field

from workflow.protocol import limits
from workflow.protocol.contract import DEFAULT, Contract
from workflow.protocol.events import Event, Failure, SandboxKind
from workflow.protocol.phases import Purpose
from workflow.protocol.schema import Schema, digest_of
from workflow.protocol.text import Digest, Excerpt, Line, Name, Sha
from workflow.protocol.verdict import CriterionResult

PROTOCOL_VERSION = 1
PROTOCOL_HEADER = "HeyAira-Protocol"


class Bell(StrEnum):
    """The Celery tasks on a node's own queue. Each carries one id, as a string."""

    OFFER = "bridge.offer"
    STOP = "bridge.stop"
    JOB = "bridge.job"


def queue_of(node_id: UUID) -> str:
    return f"node.{node_id}"


class Acknowledged(Schema):
    pass


class Enrolment(Schema):
    code: Line
    key: UUID = Field(default_factory=uuid4)
    """The node's own secret. Sent again with the same code, it recovers a reply that was lost."""


class NodeCredentials(Schema):
    node_id: UUID
    name: Name
    token: str
    broker_url: str | None
    """Redis, as a user that can only read this node's queue. None where the server offers no Redis."""


class WorkspaceReport(Schema):
    name: Name
    project: Name = DEFAULT
    runtimes: list[Name]
    accounts: list[Name] = [DEFAULT]
    sandboxed: bool
    settings_digest: Digest
    """Of its setup, copied files, variable names and sandbox."""


class RuntimeReport(Schema):
    name: Name
    ready: bool
    problem: Excerpt = ""
    version: Excerpt = ""
    measures_tokens: bool = False
    measures_cost: bool = False
    command_digest: Digest | None = None
    """For a custom program."""


class NodeReport(Schema):
    """What the node's policy allows, by name only."""

    number: Annotated[int, Field(ge=1, lt=2**53)] = 1
    """Counts the node's reports, so that one which is held up on its way never replaces a later one."""
    version: Excerpt
    slots: Annotated[int, Field(ge=0, le=limits.SLOTS)]
    sandbox: SandboxKind
    sandbox_problem: Excerpt = ""
    workspaces: list[WorkspaceReport]
    runtimes: list[RuntimeReport]

    @property
    def digest(self) -> str:
        return digest_of(self.model_dump(mode="json", exclude={"number"}))

    def workspace(self, name: str) -> WorkspaceReport | None:
        return next((workspace for workspace in self.workspaces if workspace.name == name), None)

    def runtime(self, name: str) -> RuntimeReport | None:
        return next((runtime for runtime in self.runtimes if runtime.name == name), None)


class ReportTaken(Schema):
    behind: int | None = None
    """Set if it was not taken: the number of the report that the server holds."""


def policy_digest(settings_digest: str, command_digests: list[str | None]) -> str:
    """A node's policy for one task: the workspace's settings, the worker's command, then the verifier's."""
    return digest_of([settings_digest, *command_digests])


class Lease(Schema):
    attempt: UUID
    fence: int


class Heartbeat(Schema):
    leases: list[Lease] = []
    """The attempts that the node holds, running or with events still to send. Each is renewed."""
    free_slots: int = 0
    busy_with: list[UUID] = []
    """Jobs in hand, which are no news."""
    wait: Annotated[float, Field(ge=0, le=limits.WAIT_SECONDS)] = 0
    """For a node without Redis: hold the reply this long, or until something is owed."""


class Owed(Schema):
    lease_seconds: int
    report_digest: Digest | None
    """Of the last report that the server took; a node whose own differs reports again."""
    offers: bool
    """A claim would win an attempt, or recover one whose reply was lost. False without a free slot."""
    stops: list[UUID]
    """Those of the listed leases that no longer hold."""
    jobs: bool

    @property
    def is_news(self) -> bool:
        return bool(self.offers or self.stops or self.jobs)


class Claim(Schema):
    key: UUID
    """Keep the same key until it wins: a claim that arrives late is then found by the next one."""


class Briefing(Schema):
    """Why this work attempt is not the first."""

    rejected: list[CriterionResult] = []
    """Failed criteria of the last verdict. A held-out one has no feedback and no evidence."""
    blocker: Failure | None = None
    notes: list[str] = []
    """What operators wrote when they retried, oldest first."""
    revised: bool = False


class EarlierWork(Schema):
    attempt: UUID
    base: Sha
    commit: Sha | None
    """None while the server has not heard of it; the attempt's ref on the node decides."""


class Candidate(Schema):
    commit: Sha
    attempt: UUID
    summary: str


class Assignment(Schema):
    attempt: UUID
    fence: int
    purpose: Purpose
    number: int
    """Counts the task's attempts of this purpose, from 1."""
    lease_seconds: int
    title: str
    contract: Contract
    contract_digest: Digest
    handover: Name | None = None
    """Names what a local `heyaira run` left on this node for this task alone."""
    briefing: Briefing = Briefing()
    earlier_work: list[EarlierWork] = []
    """Newest first. Work starts from the first that kept anything."""
    candidate: Candidate | None = None


class ClaimReply(Schema):
    assignment: Assignment | None
    spent: bool = False
    """The key has won an attempt that is begun or over by now; claim again with a new one."""
    more: bool = False
    """Another offer is due, whose bell may have rung already."""


class EventBatch(Schema):
    fence: int
    events: list[Event] = Field(max_length=limits.ITEMS_PER_LIST)


class EventsTaken(Schema):
    sequence: int
    """The last sequence number of the batch; all up to it are stored."""


class Abandonment(Schema):
    """An attempt's last word, where no event can carry it.

    The server refused one of its events for good, or its work could be frozen only after it had ended.
    """

    fence: int
    detail: Excerpt
    commit: Sha | None = None
