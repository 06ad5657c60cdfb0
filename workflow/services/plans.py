from graphlib import CycleError, TopologicalSorter

from django.db import transaction

from workflow.actor import Actor
from workflow.models import Plan, Project
from workflow.protocol.access import Role
from workflow.protocol.errors import BadInput, HeyAiraError
from workflow.protocol.requests import CreatePlan, Dispatch, PlanTask
from workflow.services.create import add_task
from workflow.services.idempotency import once


@transaction.atomic
def create_plan(actor: Actor, given: CreatePlan) -> Plan:
    project = actor.project(given.project, Role.OPERATOR)
    return Plan.objects.get(pk=once(actor, given, lambda: _add_plan(actor, project, given)))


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
    named: dict[str, PlanTask] = {}
    for task in tasks:
        if named.setdefault(task.name, task) is not task:
            raise BadInput(f"Two tasks are named '{task.name}'.", field="tasks")
    sorter = TopologicalSorter[str]({name: [] for name in named})
    for task in tasks:
        if unknown := [name for name in task.after if name not in named]:
            message = f"Task '{task.name}' comes after '{unknown[0]}', which is not in the plan."
            raise BadInput(message, field="after")
        sorter.add(task.name, *task.after)
    try:
        return [named[name] for name in sorter.static_order()]
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise BadInput(f"The plan has a cycle: {cycle}.", code="cycle", field="after") from None
