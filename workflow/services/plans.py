from graphlib import TopologicalSorter

from workflow.actor import Actor
from workflow.models import Plan, Project
from workflow.protocol.access import Role
from workflow.protocol.errors import HeyAiraError
from workflow.protocol.requests import CreatePlan, Dispatch, PlanTask
from workflow.services.create import add_task
from workflow.services.idempotency import once
from workflow.services.transactions import atomically


@atomically
def create_plan(actor: Actor, given: CreatePlan) -> Plan:
    project = actor.project(given.project, Role.OPERATOR)
    return Plan.objects.get(pk=once(actor, project, given, lambda: _add_plan(actor, project, given)))


def _add_plan(actor: Actor, project: Project, given: CreatePlan) -> int:
    plan = Plan.objects.create(project=project, title=given.title)
    ids: dict[str, int] = {}
    for entry in _parents_first(given.tasks):
        fields = given.dispatch.model_dump(exclude_unset=True)
        fields |= entry.dispatch.model_dump(exclude_unset=True) if entry.dispatch else {}
        fields["after"] = [*fields.get("after", []), *(ids[name] for name in entry.after)]
        dispatched = entry.model_copy(update={"dispatch": Dispatch.model_construct(**fields)})
        try:
            ids[entry.name] = add_task(actor, project, dispatched, plan, entry.name).pk
        except HeyAiraError as error:
            raise type(error)(f"Task '{entry.name}': {error}", code=error.code, field=error.field) from None
    return plan.pk


def _parents_first(tasks: list[PlanTask]) -> list[PlanTask]:
    named = {task.name: task for task in tasks}
    sorter = TopologicalSorter[str]({name: [] for name in named})  # So that ids follow the file's order.
    for task in tasks:
        sorter.add(task.name, *task.after)
    return [named[name] for name in sorter.static_order()]
