"""What a node is owed, and what it is told with an attempt."""

from django.conf import settings
from django.db.models import Case, Exists, OuterRef, QuerySet, When

from workflow.decisions.acceptance import with_result
from workflow.models import AccountPause, Attempt, Node, NodeJob
from workflow.models.attempt import OFFERED
from workflow.models.rules import Clock
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.jobs import Job, OwedJobs
from workflow.protocol.node import Assignment, Briefing, Candidate, EarlierWork
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason
from workflow.protocol.verdict import CriterionResult, Result
from workflow.selectors.attempts import last_rejection


def offers_for(node: Node) -> QuerySet[Attempt]:
    """Verification first, then the oldest."""
    paused = AccountPause.objects.filter(
        node=node, runtime=OuterRef("runtime"), account=OuterRef("account"), until__gt=Clock()
    )
    due = Attempt.objects.filter(OFFERED, ~Exists(paused), node=node, due_at__lte=Clock())
    return due.order_by(Case(When(purpose=Purpose.VERIFY, then=0), default=1), "due_at")


def jobs_for(node: Node) -> QuerySet[NodeJob]:
    return NodeJob.objects.filter(node=node, due_at__lte=Clock())


def owed_jobs(node: Node) -> OwedJobs:
    """Pins and merges, for which someone waits, before announcements."""
    jobs = jobs_for(node).order_by(Case(When(kind="announce", then=1), default=0), "due_at")
    return OwedJobs(
        jobs=[Job(id=job.pk, task=job.task_id, spec=job.spec) for job in jobs[: limits.SWEEP_ROWS]]
    )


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
