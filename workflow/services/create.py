from textwrap import shorten

from workflow.actor import Actor
from workflow.models import Plan, Project, Task, direct
from workflow.protocol.access import Role
from workflow.protocol.errors import BadInput
from workflow.protocol.phases import Phase
from workflow.protocol.requests import CreateTask, TaskFile, TaskTerms
from workflow.services.dispatch import dispatch
from workflow.services.history import record
from workflow.services.idempotency import once
from workflow.services.search import index_words
from workflow.services.transactions import atomically


@atomically
def create_task(actor: Actor, given: CreateTask) -> int:
    project = actor.project(given.project, Role.OPERATOR)
    return once(actor, project, given, lambda: add_task(actor, project, given).pk)


def add_task(
    actor: Actor, project: Project, given: TaskFile, plan: Plan | None = None, name: str = ""
) -> Task:
    if given.dispatch and not given.criteria:
        raise no_criterion()
    task = Task(
        project=project,
        created_by=actor.user,
        title=given.title.strip() or _title_from(given.goal),
        labels=given.labels,
        goal=given.goal,
        terms=terms_of(given),
        phase=Phase.READY if given.criteria else None,
        plan=plan,
        plan_name=name,
    )
    index_words(direct.insert(task))
    record(task, "created", actor.name, passing=given.dispatch is not None)
    if given.dispatch:
        dispatch(actor, task, given.dispatch)
    return task


def terms_of(given: TaskTerms) -> dict[str, object]:
    return given.model_dump(mode="json", include=set(TaskTerms.model_fields))


def no_criterion() -> BadInput:
    message = "A task needs at least one criterion to be dispatched: a command, or a description to review."
    return BadInput(message, code="no_criterion", field="criteria")


def _title_from(goal: str) -> str:
    line = goal.strip().splitlines()[0][:200]
    title = shorten(line, 72, placeholder="…")
    return line[:71] + "…" if title == "…" else title
