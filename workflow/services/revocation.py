"""Once an authority is gone, what ran on it stops."""

from django.db.models import Q

from workflow.models import Task
from workflow.protocol.phases import Phase
from workflow.protocol.reasons import Reason
from workflow.selectors.authority import lost_authority
from workflow.services.attempts import cut_short
from workflow.services.history import SERVER
from workflow.services.locks import lock_project, lock_task

_UNDER_WAY = [
    Phase.READY,
    Phase.QUEUED,
    Phase.CLAIMED,
    Phase.PREPARING,
    Phase.RUNNING,
    Phase.AWAITING_VERIFICATION,
    Phase.VERIFYING,
]


def block_if_unauthorized(task: Task, actor: str = SERVER) -> bool:
    """For a locked task that is under way."""
    if lost := lost_authority(task):
        cut_short(task, Reason.AUTHORIZATION_LOST, lost.detail, actor, lost.remedy)
    return lost is not None


def stop_unauthorized(affected: Q, actor: str) -> None:
    """Call it in the transaction that revoked something, with the tasks that this may concern."""
    tasks = Task.objects.filter(affected, phase__in=_UNDER_WAY, node__isnull=False)
    tasks = tasks.select_related("worker", "verifier").prefetch_related("node").defer("goal", "terms")
    stranded = [task for task in tasks if lost_authority(task)]
    # Whoever locks several tasks holds their projects first; else this deadlocks with a parent's retry.
    for project_id in sorted({task.project_id for task in stranded}):
        lock_project(project_id)
    for task_id in sorted(task.pk for task in stranded):
        task = lock_task(task_id)
        if not task.at_rest:
            block_if_unauthorized(task, actor)
