"""Locks, always in this order: a project's plans and profiles, then a task, then its attempt."""

from datetime import datetime
from uuid import UUID

from django.db import connection

from workflow.actor import Actor
from workflow.models import Attempt, Task
from workflow.protocol.access import Role
from workflow.protocol.errors import Conflict, NotFound
from workflow.protocol.requests import Versioned
from workflow.selectors.tasks import no_such_task


def now() -> datetime:
    """The database's clock, which owns every lease and deadline."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT clock_timestamp()")
        moment: datetime = cursor.fetchone()[0]
    return moment


def lock_name(name: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


def lock_project(project_id: int) -> None:
    lock_name(f"project:{project_id}")


def lock_task(task_id: int) -> Task:
    return Task.objects.select_for_update(no_key=True).defer("goal", "terms").get(pk=task_id)


def lock_attempt(attempt_id: UUID) -> tuple[Task, Attempt]:
    task_id = Attempt.objects.filter(pk=attempt_id).values_list("task_id", flat=True).first()
    if task_id is None:
        raise NotFound(f"There is no attempt {attempt_id}.")
    task = lock_task(task_id)
    attempt = Attempt.objects.select_for_update(no_key=True).get(pk=attempt_id)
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
