"""One frame for every tab: the task's head and its next step, live, above the tab's own elements."""

import json
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import page
from workflow.center.fields import filled
from workflow.center.regions import Element, Regions, Source, element
from workflow.center.task import contract, diff, log, summary
from workflow.protocol.access import Role
from workflow.protocol.errors import NotFound
from workflow.protocol.phases import FINAL, Phase, Status
from workflow.protocol.requests import OnTask, ReadPage
from workflow.protocol.schema import parse
from workflow.protocol.views import TaskDetail
from workflow.selectors.records import history_page, receipt_of
from workflow.selectors.snapshot import one_snapshot
from workflow.selectors.story import needs_more_attempts
from workflow.selectors.tasks import task_detail, visible_task


def _history(actor: Actor, task: TaskDetail, query: QueryDict) -> Regions:
    given = parse(ReadPage, filled(query, "cursor") | {"task_id": task.id})
    found = history_page(actor, given)
    cursors: dict[str, int] = {}
    if given.cursor:
        cursors |= {"First": 0, "Earlier": max(0, given.cursor - given.limit)}
    if found.next:
        cursors |= {"Later": found.next, "Latest": visible_task(actor, task.id).history_length - given.limit}
    return {"tab": [element("task/history", page=found, cursors=cursors)]}


TABS: dict[str, Callable[[Actor, TaskDetail, QueryDict], Regions]] = {
    "summary": summary.regions,
    "diff": diff.regions,
    "log": log.regions,
    "contract": contract.regions,
    "history": _history,
}


@page
def task_page(request: HttpRequest, actor: Actor, task_id: int, tab: str = "summary") -> HttpResponse:
    query = request.GET.copy()
    query["id"], query["tab"] = str(task_id), tab
    task, live = _render(actor, task_id, tab, query)
    context = {"task": task, "tab": tab, "live": live, "query": query.urlencode()}
    return render(request, "center/task/page.html", context)


@page
def receipt(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="receipt-{task_id}.json"'}
    envelope = receipt_of(actor, task_id).envelope
    return HttpResponse(json.dumps(envelope), content_type="application/json", headers=headers)


def source(actor: Actor, query: QueryDict) -> Source:
    task_id = visible_task(actor, parse(OnTask, {"task_id": query.get("id")}).task_id).pk
    tab = query.get("tab", "summary")
    if tab not in TABS:
        raise NotFound("A task has no such tab.", field="tab")
    topics = [f"task:{task_id}", *([f"log:{task_id}"] if tab in ("summary", "log") else [])]
    return Source(
        topics, lambda: _render(actor, task_id, tab, query)[1], ages=lambda shown: bool(shown["waits"])
    )


@one_snapshot()
def _render(actor: Actor, task_id: int, tab: str, query: QueryDict) -> tuple[TaskDetail, Regions]:
    task = task_detail(actor, task_id)
    may_operate = actor.may(actor.project(task.project).pk, Role.OPERATOR)
    may_change = may_operate and task.phase not in FINAL
    head = element("task/head", task=task, may_change=may_change, statuses=list(Status))
    next_step = _next_step(task, may_operate) if tab == "summary" else []
    waits = [element("task/waiting", task=task)] if task.waiting_on else []
    return task, {"head": [head], "waits": waits, "next": next_step} | TABS[tab](actor, task, query)


def _next_step(task: TaskDetail, may_operate: bool) -> list[Element]:
    if task.phase in (Phase.BLOCKED, Phase.CHANGES_REQUESTED):
        return [element("task/retry", task=task, may_operate=may_operate, spent=needs_more_attempts(task.id))]
    if task.phase is Phase.DONE:
        return [element("task/accepted", task=task, may_operate=may_operate)]
    return []
