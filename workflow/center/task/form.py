"""The form that creates a task or revises one. A refusal comes back beside its field, with all as typed."""

from typing import Any
from uuid import uuid4

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import chosen_project, done, form
from workflow.center.fields import filled
from workflow.center.task.draft import Draft, Row, beside_its_field
from workflow.center.task.options import FOLDS
from workflow.models import Project, Task
from workflow.protocol import limits
from workflow.protocol.access import Role
from workflow.protocol.errors import HeyAiraError
from workflow.protocol.requests import CreateTask, ReviseTask
from workflow.protocol.schema import parse
from workflow.selectors.nodes import allowing, nodes_of, workspaces_of
from workflow.selectors.profiles import latest_profiles
from workflow.selectors.tasks import visible_task
from workflow.services.create import create_task
from workflow.services.revise import revise_task

_BLANK = Draft({}, [])


@form
def new(request: HttpRequest, actor: Actor) -> HttpResponse:
    project = chosen_project(actor, request.GET, Role.OPERATOR)
    if request.method != "POST":
        return _show(request, project, _BLANK, projects=actor.projects)
    draft = Draft.typed(request.POST)
    fields = _request(request, draft, _BLANK, None) | filled(request.POST, "idempotency_key")
    try:
        task_id = create_task(actor, parse(CreateTask, fields | {"project": project.name}))
    except HeyAiraError as error:
        return _show(request, project, draft, error)
    return done(f"/tasks/{task_id}")


@form
def revise(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    task = visible_task(actor, task_id, whole=True)
    actor.require(task.project_id, Role.OPERATOR)
    if request.method != "POST":
        return _show(request, task.project, Draft.of(task), task=task)
    draft = Draft.typed(request.POST)
    fields = _request(request, draft, Draft.of(task), task) | filled(request.POST, "version")
    try:
        revise_task(actor, parse(ReviseTask, fields | {"task_id": task_id}))
    except HeyAiraError as error:
        return _show(request, task.project, draft, error, task=task)
    return done(f"/tasks/{task_id}")


def _request(request: HttpRequest, draft: Draft, standing: Draft, task: Task | None) -> dict[str, Any]:
    terms = draft.terms(standing, task.asked.criteria if task else [])
    return terms if "later" in request.POST else terms | {"dispatch": draft.dispatch(standing)}


def _show(
    request: HttpRequest, project: Project, draft: Draft, error: HeyAiraError | None = None, **context: object
) -> HttpResponse:
    nodes = nodes_of(project, report=allowing(project))
    # Past a page of nodes the choices are suggestions, and any other may be typed.
    open_ended = len(nodes) > limits.NODES_AT_ONCE
    places = [(node, workspace) for node in nodes for workspace in workspaces_of(node, project)]
    runtimes = {runtime for _, workspace in places for runtime in workspace.runtimes}
    agents = {name: f"{name} (runtime)" for name in runtimes} | {
        profile.name: f"{profile.name} (snapshot v{profile.version})"
        for profile in latest_profiles(project)
        if open_ended or profile.snapshot.runtime in runtimes or profile.name in draft.fields.values()
    }
    errors = dict([beside_its_field(error)]) if error else {}
    folds = {
        title: [(option, draft.fields.get(option.name, ""), errors.get(option.name)) for option in options]
        for title, options in FOLDS.items()
    }
    context |= {
        "folds": [
            (title, shown, any(text or why for _, text, why in shown)) for title, shown in folds.items()
        ],
        "open_ended": open_ended,
        "project": project,
        "fields": draft.fields,
        "rows": [(row, errors.get(index)) for index, row in enumerate(draft.rows or [Row()])],
        "blank_row": Row(),
        "errors": errors,
        "places": {f"{node.name}/{w.name}": f"{w.name} on {node.name}" for node, w in places},
        "agents": dict(sorted(agents.items())),
        "key": uuid4(),
    }
    template = "center/task/form.html" if error else "center/task/form_page.html"
    return render(request, template, context, status=422 if error else 200)
