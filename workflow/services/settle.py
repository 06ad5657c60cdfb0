"""The job that follows an attempt's last event: one outcome, one next step, one transaction."""

import logging
from uuid import UUID

from workflow.decisions.settlement import Step, settle_work
from workflow.models import Attempt, Task, batch
from workflow.outages import is_outage
from workflow.protocol import limits
from workflow.protocol.phases import Phase, Purpose
from workflow.protocol.reasons import Reason
from workflow.selectors.attempts import standing_of
from workflow.services.accept import decide_on_verdict
from workflow.services.attempts import cut_short, offer, publish
from workflow.services.locks import lock_attempt
from workflow.services.revocation import block_if_unauthorized
from workflow.services.setbacks import pause_if_out_of_quota, retry_or_block
from workflow.services.transactions import atomically

logger = logging.getLogger(__name__)


def settle_attempt(attempt_id: UUID) -> None:
    try:
        _settle(attempt_id)
    except Exception as error:
        if is_outage(error):
            raise  # Not this attempt's fault. The sweep tries again.
        logger.exception("Settlement failed", extra={"attempt": attempt_id})
        _count_failure(attempt_id, error)


@atomically
def _settle(attempt_id: UUID) -> None:
    task, attempt = lock_attempt(attempt_id)
    if attempt.outcome or not attempt.ended_at:  # A doubled message, or a cancel that got here first.
        return
    if block_if_unauthorized(task):
        return
    if attempt.purpose == Purpose.WORK:
        _settle_work(task, attempt)
    else:
        decide_on_verdict(task, attempt)


def _settle_work(task: Task, attempt: Attempt) -> None:
    started = task.phase == Phase.RUNNING
    settlement = settle_work(started, attempt.run_facts, attempt.ended, standing_of(attempt))
    failure = settlement.failure
    attempt.counts = settlement.counts
    attempt.quota_rescued = settlement.step is Step.VERIFY and failure is not None
    publish(task, attempt, settlement.outcome, failure.detail if failure else "")
    if failure:
        pause_if_out_of_quota(attempt, failure)
    if settlement.step is Step.VERIFY:
        task.candidate, task.review_summary = attempt, None
        offer(task, Purpose.VERIFY, detail=f"Candidate {attempt.commit}.")
    elif failure:
        retry_or_block(task, attempt, failure, Purpose.WORK if settlement.step is Step.RETRY else None)


@atomically
def _count_failure(attempt_id: UUID, error: Exception) -> None:
    task, attempt = lock_attempt(attempt_id)
    attempt.settlement_tries += 1
    batch.update(attempt)
    if attempt.outcome is None and attempt.settlement_tries >= limits.SETTLEMENT_TRIES:
        detail = f"Settlement failed {attempt.settlement_tries} times with {type(error).__name__}."
        cut_short(task, Reason.SETTLEMENT_FAILED, detail)
