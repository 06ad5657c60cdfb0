"""Buttons on a task. Each calls the service that MCP and REST call; the page's stream shows the result."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from workflow.actor import Actor
from workflow.center.doors import action, done
from workflow.center.fields import filled
from workflow.protocol.requests import CancelTask, MergeTask, RetryTask, UpdateTask, Versioned
from workflow.protocol.schema import parse
from workflow.services.cancel import cancel_task
from workflow.services.merge import dismiss_merge, merge_task
from workflow.services.retry import retry_task
from workflow.services.update import update_task


@action
def retry(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    wanted = ("verify",) if "verify" in request.POST else ("attempts", "now")
    retry_task(actor, parse(RetryTask, _fields(request, task_id, "note", *wanted)))
    return done()


@action
def cancel(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    cancel_task(actor, parse(CancelTask, _fields(request, task_id)))
    return done()


@action
def merge(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    merge_task(actor, parse(MergeTask, _fields(request, task_id, "into", "squash", "pr")))
    return done()


@action
def dismiss(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    dismiss_merge(actor, parse(Versioned, _fields(request, task_id)))
    return done()


@action
def set_status(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    update_task(actor, parse(UpdateTask, _fields(request, task_id, "status")))
    return done()


def _fields(request: HttpRequest, task_id: int, *names: str) -> dict[str, Any]:
    return filled(request.POST, "version", *names) | {"task_id": task_id}
