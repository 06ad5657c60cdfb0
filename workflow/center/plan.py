"""A plan as its dependency graph, coloured by phase."""

from collections import Counter
from functools import lru_cache

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import page
from workflow.center.fields import filled
from workflow.center.graph import HEIGHT, WIDTH, lay_out
from workflow.center.regions import Element, Regions, Source, element
from workflow.models import Plan
from workflow.protocol import limits
from workflow.protocol.requests import Id
from workflow.protocol.schema import Input, parse
from workflow.selectors.plans import PlannedTask, edges_of, tasks_of, visible_plan
from workflow.selectors.snapshot import one_snapshot


class _OnPlan(Input):
    id: Id


@page
def plan_page(request: HttpRequest, actor: Actor, plan_id: int) -> HttpResponse:
    plan = visible_plan(actor, plan_id)
    return render(request, "center/plan/page.html", {"plan": plan, "live": _regions(plan)})


def source(actor: Actor, query: QueryDict) -> Source:
    plan = visible_plan(actor, parse(_OnPlan, filled(query, "id")).id)
    return Source([f"project:{plan.project_id}"], lambda: _regions(plan), ages=lambda _: False)


@one_snapshot()
def _regions(plan: Plan) -> Regions:
    tasks = tasks_of(plan)
    layout = lay_out([task.id for task in tasks], edges_of(plan))
    return {
        "counts": [element("plan/counts", plan=plan, counts=Counter(t.phase for t in tasks).most_common())],
        "edges": [element("plan/edges", layout=layout)],
        "boxes": [_box(task, *layout.corners[task.id]) for task in tasks],
    }


@lru_cache(maxsize=2 * limits.TASKS_PER_PLAN)
def _box(task: PlannedTask, x: int, y: int) -> Element:
    return element("plan/box", task=task, x=x, y=y, width=WIDTH, height=HEIGHT)
