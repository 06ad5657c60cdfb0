"""Locks, always in this order: a project's plans and profiles, then a task, then its attempt."""

from uuid import UUID

from workflow.actor import Actor
from workflow.models import Attempt, Task, direct
from workflow.protocol.access import Role
from workflow.protocol.errors import Conflict, NotFound
from workflow.protocol.requests import Versioned
from workflow.selectors.tasks import LONG_FIELDS, no_such_task

# As select_for_update(no_key=True): rows that refer to this one can still be written meanwhile.
_LOCK = "FOR NO KEY UPDATE"


def lock_name(name: str) -> None:
    direct.rows("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", name)


def lock_project(project_id: int) -> None:
    lock_name(f"project:{project_id}")


def lock_task(task_id: int, whole: bool = False) -> Task:
    """Unless `whole`, its goal and terms load only when they are read."""
    [task] = direct.select(Task, f"WHERE id = %s {_LOCK}", task_id, without=() if whole else LONG_FIELDS)
    return task


def lock_attempt(attempt_id: UUID) -> tuple[Task, Attempt]:
    its_task = f"WHERE id = (SELECT task_id FROM workflow_attempt WHERE id = %s) {_LOCK}"
    task = direct.first(Task, its_task, attempt_id, without=LONG_FIELDS)
    if task is None:
        raise NotFound(f"There is no attempt {attempt_id}.")
    [attempt] = direct.select(Attempt, f"WHERE id = %s {_LOCK}", attempt_id)
    attempt.task = task
    if task.active_attempt_id == attempt.pk:
        task.active_attempt = attempt
    return task, attempt


def lock_for_operator(actor: Actor, given: Versioned) -> Task:
    """The task, if the actor may change it and has seen its latest version."""
    visible = Task.objects.filter(pk=given.task_id, project__in=actor.roles)
    project_id = visible.values_list("project_id", flat=True).first()
    if project_id is None:
        raise no_such_task(given.task_id)
    actor.require(project_id, Role.OPERATOR)
    # Operators' acts reach along dependencies; one at a time, they neither deadlock nor form a cycle.
    lock_project(project_id)
    task = lock_task(given.task_id)
    if given.version not in (None, task.version):
        message = f"Task {task.pk} is at version {task.version}, not {given.version}. Read it again first."
        raise Conflict(message, code="stale_version", field="version")
    return task


def wrong_phase(task: Task, rule: str) -> Conflict:
    return Conflict(f"Task {task.pk} is {task.phase or 'a plain task'}; {rule}.", code="wrong_phase")
