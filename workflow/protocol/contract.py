"""The contract: all that a dispatch froze."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from workflow.protocol.bounds import AtMost
from workflow.protocol.reasons import NEVER_AUTOMATIC, Reason
from workflow.protocol.schema import Input, Schema, digest_of
from workflow.protocol.text import Digest, Name, Sha

GOAL = "goal"
PROTECTED = "protected"
CHECKS_INTACT = "checks_intact"
BUILT_IN_CRITERIA = (GOAL, PROTECTED, CHECKS_INTACT)

DEFAULT = "default"
"""The name of a model left to the agent's CLI, of a runtime's usual account, and of the first project."""

RUN_COMMAND_PREFIX = "command-"
"""Begins the name of a runtime that stands for a command given to `heyaira run`."""

Seconds = Annotated[int, Field(ge=1), AtMost("LONGEST_DEADLINE_SECONDS")]
WorkAttempts = Annotated[int, Field(ge=1), AtMost("WORK_ATTEMPTS")]


class Limits(Input):
    max_work_attempts: WorkAttempts = 2
    """Hard cap on work attempts, corrections included."""
    max_seconds: Seconds = 3600
    """Longest single agent run."""
    idle_seconds: Seconds = 600
    """Longest silence of an agent outside a tool call."""
    check_seconds: Seconds = 900
    """Longest run of one command."""
    auto_correct: bool = True
    """Send rejected work back to the worker without waiting for an operator."""
    retry_on: list[Reason] = Field(default=[], max_length=len(Reason))
    """Block reasons that are retried automatically, with back-off."""
    max_tokens: Annotated[int, Field(ge=1, le=10**12)] | None = None
    """Stop an agent run that has used more tokens."""
    max_cost_usd: Annotated[float, Field(gt=0, le=10**6)] | None = None
    """Stop an agent run that has cost more."""

    @field_validator("retry_on")
    @classmethod
    def _only_unambiguous(cls, reasons: list[Reason]) -> list[Reason]:
        if refused := sorted(NEVER_AUTOMATIC.intersection(reasons)):
            raise ValueError(f"{refused[0]} is never retried automatically; it needs an operator")
        return reasons


class CriterionKind(StrEnum):
    COMMAND = "command"
    REVIEW = "review"
    PROTECTED = "protected"
    CHECKS_INTACT = "checks_intact"


class HeldOut(Schema):
    ref: str
    commit: Sha
    paths: list[str]


class Criterion(Schema):
    id: Name
    kind: CriterionKind
    description: str
    command: str | None = None
    fails_at_base: bool = False
    report: str | None = None
    held_out: HeldOut | None = None


class ProfileSnapshot(Schema):
    kind: Literal["snapshot"] = "snapshot"
    name: Name
    version: int
    runtime: Name
    model: str = DEFAULT
    account: Name = DEFAULT
    instructions: list[str] = []
    """Files at the base commit."""
    skills: list[str] = []
    """Folders at the base commit."""
    note: str = ""
    tools: list[str] = []
    mcp_servers: list[Name] = []


class Contract(Schema):
    task: int
    task_version: int
    revision: int
    project: Name
    goal: str
    documents: list[str]
    criteria: list[Criterion]
    node: Name
    workspace: Name
    workdir: str
    """Where commands and agents start, from the repository's root; "." for the root itself."""
    base: Sha
    branch: str
    worker: ProfileSnapshot
    verifier: ProfileSnapshot | None
    guarded: list[str]
    protected: list[str]
    result_files: list[str]
    limits: Limits
    policy: Digest

    @property
    def digest(self) -> str:
        return digest_of(self.as_json())

    def asks_the_same(self, other: "Contract") -> bool:
        """Whether a verdict under one would hold under the other."""
        aside: dict[str, Any] = {"revision": True, "task_version": True, "limits": {"max_work_attempts"}}
        return self.model_dump(exclude=aside) == other.model_dump(exclude=aside)

    def criteria_of(self, kind: CriterionKind) -> list[Criterion]:
        return [criterion for criterion in self.criteria if criterion.kind is kind]
