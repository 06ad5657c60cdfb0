"""The settlement table: what an ended work attempt comes to."""

from dataclasses import dataclass
from enum import Enum, auto

from workflow.protocol import limits
from workflow.protocol.contract import Limits
from workflow.protocol.events import Ended, Failure, KeptWork, RunFacts, how_it_ended
from workflow.protocol.reasons import PROVIDER_REFUSALS, Outcome, Reason

_NOT_THE_WORKERS_DOING = PROVIDER_REFUSALS | {
    *(Reason.NEEDS_INPUT, Reason.PREPARATION_FAILED, Reason.MISSING_TOOL, Reason.MISSING_MCP),
    *(Reason.DISK_FULL, Reason.SETTLEMENT_FAILED, Reason.AUTHORIZATION_LOST),
}


class Step(Enum):
    VERIFY = auto()
    RETRY = auto()
    BLOCK = auto()


@dataclass(frozen=True)
class Standing:
    """Where the task stood before this attempt."""

    limits: Limits
    work_attempts_used: int = 0
    automatic_retries: int = 0
    rejected_tree: str | None = None


@dataclass(frozen=True)
class Settlement:
    outcome: Outcome | Reason
    step: Step
    counts: bool
    failure: Failure | None = None
    """Beside a candidate: the quota refusal from which it was rescued."""


def settle_work(started: bool, run: RunFacts | None, ended: Ended, standing: Standing) -> Settlement:
    """`started` says whether the agent ever ran; until then the attempt was in preparation."""
    failure = ended.failure or _failure_of_run(run)
    shortfall = _shortfall(ended.work, standing)
    rescuable = failure is not None and failure.reason is Reason.QUOTA_EXHAUSTED and run is not None
    if shortfall is None and (failure is None or rescuable):
        return Settlement(Outcome.CANDIDATE, Step.VERIFY, counts=failure is None, failure=failure)

    failure = failure or shortfall
    assert failure is not None
    counts = spends_an_attempt(started, failure.reason)
    attempts_left = standing.work_attempts_used + counts < standing.limits.max_work_attempts
    step = Step.RETRY if attempts_left and retries_itself(failure.reason, standing) else Step.BLOCK
    return Settlement(failure.reason, step, counts, failure)


def spends_an_attempt(started: bool, reason: Reason) -> bool:
    return started and reason not in _NOT_THE_WORKERS_DOING


def retries_itself(reason: Reason, standing: Standing) -> bool:
    return reason in standing.limits.retry_on and standing.automatic_retries < limits.AUTOMATIC_RETRIES


def backoff_seconds(automatic_retries: int) -> int:
    return limits.RETRY_BACKOFF_SECONDS << (automatic_retries - 1) if automatic_retries else 0


def _failure_of_run(run: RunFacts | None) -> Failure | None:
    if run is None:
        return Failure(reason=Reason.SETTLEMENT_FAILED, detail="The node never reported the agent's exit.")
    if run.clean:
        return None
    detail = f"The agent {how_it_ended(run.exit_code, run.signal)}."
    return run.failure or Failure(reason=Reason.AGENT_FAILED, detail=detail)


def _shortfall(work: KeptWork | None, standing: Standing) -> Failure | None:
    """Why the kept work is no candidate, however the agent ended."""
    if work is None:
        return Failure(reason=Reason.SETTLEMENT_FAILED, detail="The node reported no commit.")
    if work.question:
        return Failure(reason=Reason.NEEDS_INPUT, detail=work.question)
    if not work.changed:
        return Failure(reason=Reason.NO_CHANGE, detail="The agent changed nothing.")
    if work.tree == standing.rejected_tree:
        return Failure(reason=Reason.NO_CHANGE, detail="The correction is the same as the rejected work.")
    if work.missing_results:
        missing = ", ".join(work.missing_results)
        return Failure(reason=Reason.MISSING_RESULT, detail=f"Result file missing or blank: {missing}")
    return None
