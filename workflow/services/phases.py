"""The one function that moves a phase, and its most common use."""

import logging

from workflow.doorbells import ServerJob, ring_worker
from workflow.models import Attempt, Task, direct
from workflow.protocol.events import Failure
from workflow.protocol.phases import Phase, Purpose, Status, may_move
from workflow.protocol.reasons import REMEDIES, Reason
from workflow.selectors.attempts import work_attempts_left
from workflow.services.announce import announce
from workflow.services.history import SERVER, record

logger = logging.getLogger(__name__)

_ANY_DEPENDENT = "SELECT 1 FROM workflow_task_parents WHERE to_task_id = %s LIMIT 1"


def move(
    task: Task,
    target: Phase,
    actor: str = SERVER,
    detail: str = "",
    attempt: Attempt | None = None,
    passing: bool = False,
) -> None:
    """The caller holds the task's row lock, in the transaction that has the cause of the move."""
    if task.phase is None or not may_move(Phase(task.phase), target):
        raise RuntimeError(f"Task {task.pk} cannot move from {task.phase} to {target}.")
    task.phase, task.status = target, target.status
    if target is not Phase.BLOCKED:
        task.blocker_reason, task.blocker_detail, task.blocker_next_step = None, "", ""
    record(task, "phase", actor, detail, attempt, passing)
    logger.info("Task %s is %s", task.pk, target, extra={"task": task.pk, "attempt": attempt and attempt.pk})

    if not task.at_rest or passing or target is Phase.READY:
        return
    if task.contract_id is None:
        # A pin that is still owed was for a start that will not come.
        task.node_jobs.filter(kind="pin").delete()
    announce(task)
    if task.status in (Status.DONE, Status.BLOCKED) and direct.rows(_ANY_DEPENDENT, task.pk):
        ring_worker(ServerJob.ADVANCE_DEPENDENTS, task.pk)


def block(
    task: Task, failure: Failure, attempt: Attempt | None = None, actor: str = SERVER, remedy: str = ""
) -> None:
    detail = failure.detail
    if failure.resets_at:
        detail += f" The quota resets at {failure.resets_at.isoformat(timespec='seconds')}."
    if not remedy:
        exhausted = attempt and attempt.purpose == Purpose.WORK and not work_attempts_left(task)
        remedy = REMEDIES[Reason.ATTEMPTS_EXHAUSTED if exhausted else failure.reason]
    task.blocker_reason, task.blocker_detail = failure.reason, detail
    task.blocker_next_step = remedy.format(id=task.pk)
    move(task, Phase.BLOCKED, actor, f"{failure.reason}: {detail}", attempt)
