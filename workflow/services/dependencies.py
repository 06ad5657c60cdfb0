"""Parents and dependents. The caller of anything but `advance` holds the project's lock or a new task."""

from collections import deque

from workflow.models import Task, direct
from workflow.protocol.errors import BadInput
from workflow.protocol.phases import Phase, Status
from workflow.protocol.reasons import Reason
from workflow.services.locks import lock_project, lock_task
from workflow.services.phases import move
from workflow.services.start import start_if_due
from workflow.services.transactions import atomically

_PHASES = "SELECT id, phase FROM workflow_task WHERE id = ANY(%s::bigint[]) AND project_id = %s"
_ITSELF_AND_DEPENDENTS = """
WITH RECURSIVE reached (id) AS (
    SELECT %s::bigint
    UNION SELECT from_task_id FROM workflow_task_parents JOIN reached ON to_task_id = reached.id
) SELECT id FROM reached
"""
_SET_EDGES = """
WITH dropped AS (
    DELETE FROM workflow_task_parents WHERE from_task_id = %s AND to_task_id <> ALL(%s::bigint[])
)
INSERT INTO workflow_task_parents (from_task_id, to_task_id) SELECT %s, unnest(%s::bigint[])
ON CONFLICT DO NOTHING
"""


def set_parents(task: Task, after: list[int]) -> None:
    if not after:
        direct.rows("DELETE FROM workflow_task_parents WHERE from_task_id = %s", task.pk)
        return
    # Also keeps a parent's retry from missing this task between our look at it and our commit.
    lock_project(task.project_id)
    # A parent that is coming to rest does so before we look, or after it can see us and ring for us.
    direct.rows(f"{_PHASES} AND phase IS DISTINCT FROM 'done' FOR NO KEY UPDATE", after, task.project_id)
    phases = dict(direct.rows(_PHASES, after, task.project_id))
    for parent in after:
        if parent not in phases:
            raise BadInput(f"There is no task {parent} in this project.", field="after")
        if phases[parent] is None:
            raise BadInput(f"Task {parent} has no criteria, so it is never accepted.", field="after")
    reached = {task_id for (task_id,) in direct.rows(_ITSELF_AND_DEPENDENTS, task.pk)}
    if looped := sorted(reached.intersection(after)):
        message = f"Task {task.pk} cannot come after task {looped[0]}: that would be a cycle."
        raise BadInput(message, code="cycle", field="after")
    direct.rows(_SET_EDGES, task.pk, after, task.pk, after)


@atomically
def advance(task_id: int) -> None:
    task = lock_task(task_id, whole=True)
    if task.waiting:
        start_if_due(task)


def advance_dependents(parent_id: int) -> None:
    for task_id in Task.objects.filter(parents=parent_id, phase=Phase.READY).values_list("pk", flat=True):
        advance(task_id)


def release_dependents(parent: Task, actor: str) -> None:
    """The parent is under way again: whatever was blocked on it alone goes back to waiting."""
    released = deque([parent.pk])
    while released:
        parent_id = released.popleft()
        for task_id in Task.objects.filter(parents=parent_id).order_by("pk").values_list("pk", flat=True):
            # Locked even if it only waits: a job may be about to block it on what it saw a moment ago.
            task = lock_task(task_id)
            unmet = task.blocker_reason == Reason.DEPENDENCY_UNMET and task.contract_id is None
            if unmet and not task.parents.filter(status=Status.BLOCKED).exists():
                move(task, Phase.READY, actor, f"Task {parent_id} is under way again.")
                released.append(task_id)
