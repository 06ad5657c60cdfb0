"""A task's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import page
from workflow.selectors.tasks import task_detail


@page
def summary(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    return render(request, "center/task/summary.html", {"task": task_detail(actor, task_id)})
