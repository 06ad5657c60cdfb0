"""Once an authority is gone, what ran on it stops."""

from django.db.models import Q

from workflow.models import Task
from workflow.protocol.phases import Phase
from workflow.protocol.reasons import Reason
from workflow.selectors.authority import lost_authority
from workflow.services.attempts import cut_short
from workflow.services.locks import lock_task

_UNDER_WAY = [
    Phase.READY,
    Phase.QUEUED,
    Phase.CLAIMED,
    Phase.PREPARING,
    Phase.RUNNING,
    Phase.AWAITING_VERIFICATION,
    Phase.VERIFYING,
]


def stop_unauthorized(affected: Q, actor: str) -> None:
    """Call it in the transaction that revoked something, with the tasks that this may concern."""
    tasks = Task.objects.filter(affected, phase__in=_UNDER_WAY, node__isnull=False)
    for task_id in tasks.order_by("pk").values_list("pk", flat=True):
        task = lock_task(task_id)
        if not task.at_rest and (lost := lost_authority(task)):
            cut_short(task, Reason.AUTHORIZATION_LOST, lost, actor)
