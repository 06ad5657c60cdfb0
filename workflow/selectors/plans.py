"""A plan's tasks and the order among them."""

from dataclasses import dataclass

from workflow.actor import Actor
from workflow.models import Plan, Task
from workflow.protocol.errors import NotFound


@dataclass(frozen=True)
class PlannedTask:
    id: int
    name: str
    title: str
    phase: str


def visible_plan(actor: Actor, plan_id: int) -> Plan:
    plan = Plan.objects.filter(pk=plan_id, project__in=actor.roles).first()
    if plan is None:
        raise NotFound(f"There is no plan {plan_id}.")
    return plan


def tasks_of(plan: Plan) -> list[PlannedTask]:
    rows = plan.tasks.order_by("pk").values_list("pk", "plan_name", "title", "phase")
    return [PlannedTask(task_id, name, title, str(phase)) for task_id, name, title, phase in rows]


def edges_of(plan: Plan) -> tuple[tuple[int, int], ...]:
    """(parent, dependent), within the plan."""
    edges = Task.parents.through.objects.filter(from_task__plan=plan, to_task__plan=plan).order_by("pk")
    return tuple(edges.values_list("to_task", "from_task"))
