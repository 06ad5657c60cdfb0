"""The log tab: every step of every attempt, one open at a time and loaded in pieces."""

from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import page
from workflow.center.fields import filled
from workflow.center.regions import Regions, element
from workflow.center.task.log_pieces import last_piece, piece_after
from workflow.protocol.requests import Cursor, OnTask
from workflow.protocol.schema import parse
from workflow.protocol.text import Line
from workflow.protocol.views import TaskDetail
from workflow.selectors.output import chunks_from, last_chunks, steps_of
from workflow.selectors.tasks import visible_task


class _ReadPiece(OnTask):
    attempt: UUID
    stream: Line
    chunk: Cursor | None = None
    """Left out: the end of the log."""
    skip: Cursor = 0


def regions(actor: Actor, task: TaskDetail, query: QueryDict) -> Regions:
    steps, asked = steps_of(task.id), filled(query, "attempt", "stream")
    matches = [step for step in steps if all(str(getattr(step, name)) == asked[name] for name in asked)]
    # With no step named, the page follows the programs as they take turns.
    chosen = max(matches, key=lambda step: (step.stream != "bridge", step.newest), default=None)
    attempts = {attempt.id: attempt for attempt in task.attempts}
    listed = [(attempt, [step for step in steps if step.attempt == attempt.id]) for attempt in task.attempts]
    aside = [element("task/log_steps", task=task, attempts=listed, chosen=chosen)] if steps else []
    if chosen is None:
        return {"aside": aside, "tab": [element("task/no_log", named=bool(asked), at_rest=task.at_rest)]}
    step = urlencode({"attempt": chosen.attempt, "stream": chosen.stream})
    attempt = attempts[chosen.attempt]
    opened = element(
        "task/log", task=task, attempt=attempt, stream=chosen.stream, step=step, start="start" in query
    )
    return {"aside": aside, "tab": [opened]}


@page
def piece(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    given = parse(
        _ReadPiece, filled(request.GET, "attempt", "stream", "chunk", "skip") | {"task_id": task_id}
    )
    visible_task(actor, task_id)
    if given.chunk is None:
        chunks = last_chunks(task_id, given.attempt, given.stream)
        found = last_piece(chunks)
    else:
        chunks = chunks_from(task_id, given.attempt, given.stream, given.chunk)
        found = piece_after(chunks, given.skip)
    step = urlencode({"attempt": given.attempt, "stream": given.stream})
    context = {"task_id": task_id, "piece": found, "step": step, "seen": max(chunks.texts, default=0)}
    return render(request, "center/task/log_piece.html", context)
