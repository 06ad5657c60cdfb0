"""What a Bridge reports of an attempt: facts, in order. The server decides what they mean.

An attempt sends `preparing` first and `ended` last. Between them: `running` at the agent's first sign
of life, `agent_exited` as soon as it is gone, and any number of `log`, `diff` and `branch_moved`.
"""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from workflow.protocol.reasons import Reason
from workflow.protocol.schema import Schema
from workflow.protocol.text import Excerpt, LogText, PatchText, Sha
from workflow.protocol.verdict import Verdict

Count = Annotated[int, Field(ge=0, lt=2**31)]


class SandboxKind(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    SEATBELT = "seatbelt"
    NONE = "none"


class Failure(Schema):
    reason: Reason
    detail: Excerpt
    resets_at: AwareDatetime | None = None
    """When an exhausted quota comes back."""


class RunFacts(Schema):
    """One run of an agent. What its CLI does not report is None, never zero."""

    exit_code: int | None = None
    """0 also for a CLI that gave a good final result and had to be ended."""
    signal: int | None = None
    seconds: float
    session_id: Excerpt | None = None
    model: Excerpt | None = None
    tokens: Annotated[int, Field(ge=0, lt=2**53)] | None = None
    cost_usd: Annotated[float, Field(ge=0)] | None = None
    failure: Failure | None = None
    """A refusal from the provider's own error channel, an error result, or why the Bridge stopped the run."""

    @property
    def clean(self) -> bool:
        return self.exit_code == 0 and self.signal is None and self.failure is None


def how_it_ended(exit_code: int | None, signal: int | None) -> str:
    return f"was ended by signal {signal}" if signal else f"exited with code {exit_code}"


class KeptWork(Schema):
    """One look at a work attempt's checkout, stored under the attempt's own ref."""

    commit: Sha
    tree: Sha
    changed: bool
    """Whether `tree` differs from the tree of the contract's base."""
    missing_results: list[Excerpt] = []
    summary: Excerpt = ""
    question: Excerpt | None = None


class FileDiff(Schema):
    path: Excerpt
    old_path: Excerpt | None = None
    status: Literal["added", "modified", "deleted", "renamed"]
    added: Count = 0
    removed: Count = 0
    guarded: bool = False
    patch: PatchText = ""
    """This file's part of `git diff`, headers included."""
    cut: bool = False


class Preparing(Schema):
    kind: Literal["preparing"] = "preparing"
    sandbox: SandboxKind


class Running(Schema):
    kind: Literal["running"] = "running"
    session_id: Excerpt


class Log(Schema):
    kind: Literal["log"] = "log"
    stream: Excerpt
    """`bridge` (one line of progress a step), `setup`, `agent`, or `check:` and a `CheckRun`'s name."""
    text: LogText


class AgentExited(Schema):
    kind: Literal["agent_exited"] = "agent_exited"
    facts: RunFacts


class Diff(Schema):
    """Some files of the kept work's diff against the base, or against the work that it started from."""

    kind: Literal["diff"] = "diff"
    against: Literal["base", "previous"] = "base"
    files: list[FileDiff]
    files_left_out: Count = 0


class BranchMoved(Schema):
    kind: Literal["branch_moved"] = "branch_moved"
    branch: Excerpt


class Ended(Schema):
    kind: Literal["ended"] = "ended"
    failure: Failure | None = None
    """What went wrong outside the agent's run, or a stop, a lost lease or a restart."""
    work: KeptWork | None = None
    verdict: Verdict | None = None


EventBody = Preparing | Running | Log | AgentExited | Diff | BranchMoved | Ended


class Event(Schema):
    sequence: Annotated[int, Field(ge=1, lt=2**31)]
    body: Annotated[EventBody, Field(discriminator="kind")]
