"""What earlier attempts mean for the next."""

from uuid import UUID

from workflow.decisions.acceptance import with_result
from workflow.decisions.settlement import Standing
from workflow.models import Attempt, Task, direct
from workflow.protocol.reasons import Outcome
from workflow.protocol.verdict import Result


def attempts_so_far(task: Task) -> list[tuple[UUID, str]]:
    """Each one's id and purpose, oldest first."""
    return direct.rows("SELECT id, purpose FROM workflow_attempt WHERE task_id = %s ORDER BY fence", task.pk)


def work_attempts_left(task: Task) -> int:
    assert task.contract
    used = task.attempts.filter(contract=task.contract, counts=True).count()
    return task.contract.terms.limits.max_work_attempts - used


def last_rejection(attempt: Attempt) -> Attempt | None:
    """The verify attempt with the task's latest verdict before this attempt, if that failed a criterion."""
    verdicts = Attempt.objects.filter(
        task_id=attempt.task_id, fence__lt=attempt.fence, outcome=Outcome.VERDICT
    )
    latest = verdicts.order_by("-fence").first() if attempt.fence > 1 else None
    return (
        latest if latest and latest.ended.verdict and with_result(latest.ended.verdict, Result.FAIL) else None
    )


def standing_of(attempt: Attempt) -> Standing:
    terms = attempt.contract.terms
    if attempt.fence == 1:
        return Standing(terms.limits)
    rejection = last_rejection(attempt)
    rejected = None
    if rejection and rejection.judges and rejection.contract.terms.asks_the_same(terms):
        rejected = rejection.judges.ended.work
    return Standing(
        limits=terms.limits,
        work_attempts_used=terms.limits.max_work_attempts - work_attempts_left(attempt.task),
        automatic_retries=attempt.automatic_retries,
        rejected_tree=rejected.tree if rejected else None,
    )
