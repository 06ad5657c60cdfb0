"""Deadlines that only the server can hold: a lease, an attempt's hard cap, and a silent node."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings

from workflow.models import Attempt, Task
from workflow.models.batch import now
from workflow.protocol import limits
from workflow.protocol.phases import Phase
from workflow.protocol.reasons import Reason
from workflow.protocol.views import MergeView
from workflow.services.attempts import cut_short
from workflow.services.history import SERVER
from workflow.services.locks import lock_attempt, lock_task
from workflow.services.merge import note_merge
from workflow.services.transactions import atomically


@atomically
def reap(attempt_id: UUID) -> None:
    reap_if_overdue(*lock_attempt(attempt_id), now())


def reap_if_overdue(task: Task, attempt: Attempt, moment: datetime) -> None:
    if not attempt.leased:
        return
    assert attempt.lease_expires_at and attempt.deadline_at
    settling = task.phase == Phase.RUNNING and attempt.agent_exited_at is not None
    if attempt.lease_expires_at <= moment:
        during = " while settling, after the agent had exited" if settling else ""
        cut_short(task, Reason.LEASE_EXPIRED, f"Node '{task.node}' stopped renewing its lease{during}.")
    elif attempt.deadline_at <= moment and settling:
        cut_short(task, Reason.SETTLEMENT_FAILED, "The node did not finish settling in time.")
    elif attempt.deadline_at <= moment:
        cut_short(task, Reason.DEADLINE_EXCEEDED, "The attempt outlasted all of its deadlines together.")


def longest_silence() -> timedelta:
    return timedelta(seconds=settings.HEYAIRA_LEASE_SECONDS + limits.HEARTBEAT_SECONDS)


@atomically
def give_up_on_node(task_id: int) -> None:
    """The task's node has been silent for too long with an offer, a pin or a merge owed to it."""
    task = lock_task(task_id)
    last_seen = task.node and task.node.last_seen_at
    if last_seen and now() - last_seen < longest_silence():  # It came back since the sweep looked.
        return
    detail = f"Node '{task.node}' is not answering."
    offered = task.active_attempt and task.active_attempt.claimed_at is None
    if offered or (task.waiting and task.node_jobs.filter(kind="pin").exists()):
        cut_short(task, Reason.NODE_UNAVAILABLE, detail)
    drop_merge(task, detail)


def drop_merge(task: Task, detail: str) -> None:
    if task.node_jobs.filter(kind="merge").delete()[0]:
        note_merge(task, MergeView(state="failed", detail=detail), SERVER)
