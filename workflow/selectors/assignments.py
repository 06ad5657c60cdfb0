"""What a node is owed, and what it is told with an attempt."""

from typing import NamedTuple
from uuid import UUID

from django.conf import settings

from workflow.decisions.acceptance import with_result
from workflow.models import Attempt, Node, NodeJob, direct
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.jobs import Job, OwedJobs
from workflow.protocol.node import Assignment, Briefing, Candidate, EarlierWork
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason
from workflow.protocol.verdict import CriterionResult, Result
from workflow.selectors.attempts import last_rejection

JOBS_DUE = "WHERE node_id = %s AND due_at <= clock_timestamp()"
_NEXT_OFFER = """
SELECT id, CASE WHEN purpose = 'work' THEN (
    SELECT id FROM workflow_attempt ended WHERE ended.node_id = offer.node_id AND outcome IS NULL
      AND purpose = 'work' AND ended_at IS NOT NULL AND settlement_tries = 0 LIMIT 1) END
FROM workflow_attempt offer
WHERE node_id = %s AND outcome IS NULL AND claimed_at IS NULL AND due_at <= clock_timestamp()
  AND NOT EXISTS (
    SELECT FROM workflow_accountpause pause WHERE pause.until > clock_timestamp()
      AND (pause.node_id, pause.runtime, pause.account) = (offer.node_id, offer.runtime, offer.account))
ORDER BY purpose = 'work', due_at LIMIT 1
"""


class Offer(NamedTuple):
    attempt: UUID
    overtakes: UUID | None
    """Ended work of the same node, whose verification would go first if it were settled already."""


def next_offer(node: Node) -> Offer | None:
    """Verification first, then the oldest."""
    return next(map(Offer._make, direct.rows(_NEXT_OFFER, node.pk)), None)


def owed_jobs(node: Node) -> OwedJobs:
    """Pins and merges, for which someone waits, before announcements."""
    jobs = direct.select(
        NodeJob, f"{JOBS_DUE} ORDER BY kind = 'announce', due_at LIMIT %s", node.pk, limits.SWEEP_ROWS
    )
    return OwedJobs(jobs=[Job(id=job.pk, task=job.task_id, spec=job.spec) for job in jobs])


def assignment_of(attempt: Attempt) -> Assignment:
    assignment = Assignment(
        attempt=attempt.pk,
        fence=attempt.fence,
        purpose=Purpose(attempt.purpose),
        number=attempt.number,
        lease_seconds=settings.HEYAIRA_LEASE_SECONDS,
        title=attempt.task.title,
        contract=attempt.contract.terms,
        contract_digest=attempt.contract.digest,
        handover=attempt.task.handover,
        briefing=Briefing(notes=attempt.task.notes),
    )
    if work := attempt.judges:
        candidate = Candidate(commit=work.commit or "", attempt=work.pk, summary=work.summary)
        return assignment.model_copy(update={"candidate": candidate})
    return assignment.model_copy(update=_continuation(attempt)) if attempt.fence > 1 else assignment


def _continuation(attempt: Attempt) -> dict[str, object]:
    earlier = attempt.task.attempts.filter(fence__lt=attempt.fence, claimed_at__isnull=False)
    attempts = list(
        earlier.select_related("contract").defer("ending", "contract__content").order_by("-fence")
    )
    terms = attempt.contract.terms
    last = attempts[0] if attempts else None
    blocked = last and last.outcome in set(Reason)
    briefing = Briefing(
        rejected=_rejected(attempt),
        blocker=Failure(reason=Reason(str(last.outcome)), detail=last.detail) if last and blocked else None,
        notes=attempt.task.notes,
        revised=last is not None and not last.contract.terms.asks_the_same(terms),
    )
    work = [
        EarlierWork(attempt=each.pk, base=each.contract.base, commit=each.commit)
        for each in attempts
        if each.purpose == Purpose.WORK
    ]
    return {"briefing": briefing, "earlier_work": work}


def _rejected(attempt: Attempt) -> list[CriterionResult]:
    rejection = last_rejection(attempt)
    if rejection is None or rejection.ended.verdict is None:
        return []
    held_out = {criterion.id for criterion in rejection.contract.terms.criteria if criterion.held_out}
    still_asked = {criterion.id for criterion in attempt.contract.terms.criteria}
    return [
        CriterionResult(criterion=entry.criterion, result=entry.result)
        if entry.criterion in held_out
        else entry
        for entry in with_result(rejection.ended.verdict, Result.FAIL)
        if entry.criterion in still_asked
    ]
