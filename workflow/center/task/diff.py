"""The changes tab. However large the diff, each request renders one bounded piece."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import page
from workflow.center.fields import filled
from workflow.center.regions import Regions, element
from workflow.center.task.patches import Line, highlighted, lines_of
from workflow.protocol import limits
from workflow.protocol.events import FileDiff
from workflow.protocol.phases import Purpose
from workflow.protocol.requests import Cursor, ReadDiff
from workflow.protocol.schema import parse
from workflow.protocol.views import TaskDetail
from workflow.selectors.records import diff_page
from workflow.selectors.story import verdicts_of

_CONTEXT_LINES = 20


class _ReadPiece(ReadDiff):
    first: Cursor = 0
    last: Cursor = 0
    """The lines of `path` that evidence cites."""
    offset: Cursor | None = None
    """Go on in `path` from this line of its patch."""


@dataclass(frozen=True)
class _Shown:
    file: FileDiff
    lines: list[Line]
    start: int
    left: int

    @property
    def end(self) -> int:
        return self.start + len(self.lines)


def regions(actor: Actor, task: TaskDetail, query: QueryDict) -> Regions:
    given = _given(task.id, query)
    found = diff_page(actor, given.model_copy(update={"patches": False, "limit": 1}))
    if found.attempt is None:
        return {"tab": [element("task/no_diff")]}
    kept = [attempt for attempt in task.attempts if attempt.purpose is Purpose.WORK and attempt.commit]
    judged = [verdict for verdict in verdicts_of(task.id).values() if verdict.candidate == found.commit]
    evidence = [each for verdict in judged for result in verdict.results for each in result.evidence]
    cited = [e for e in evidence if (e.path, e.lines) == (given.path, (given.first, given.last))]
    shared = {
        "task": task,
        "given": given,
        "diff": found,
        "view": urlencode({"attempt": found.attempt, "against": given.against}),
    }
    guarded = judged[-1].guarded_edits if judged else []
    return {
        "tab": [
            element("task/diff_bar", kept=kept, guarded=guarded, **shared),
            *([element("task/diff_cited", evidence=cited[0])] if cited else []),
            element("task/diff", **shared),
        ]
    }


@page
def piece(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    given = _given(task_id, request.GET)
    found = diff_page(actor, given)
    shown: list[_Shown] = []
    for file in found.files:
        # A file's own heading weighs as much as a few lines.
        if sum(len(each.lines) + 10 for each in shown) < limits.PIECE_LINES:
            shown.append(_shown(file, given))
    more = not given.path and (found.next or len(shown) < len(found.files))
    context = {
        "task_id": task_id,
        "given": given,
        "files": shown,
        "next": given.cursor + len(shown) if more else None,
        "view": urlencode({"attempt": found.attempt, "against": given.against}),
    }
    if given.offset is not None and shown:
        return render(request, "center/task/diff_lines.html", context | {"shown": shown[0]})
    return render(request, "center/task/diff_piece.html", context)


@page
def file_names(request: HttpRequest, actor: Actor, task_id: int) -> HttpResponse:
    given = _given(task_id, request.GET).model_copy(update={"patches": False, "limit": limits.PIECE_FILES})
    found = diff_page(actor, given)
    view = urlencode({"attempt": found.attempt, "against": given.against})
    return render(request, "center/task/diff_names.html", {"task_id": task_id, "diff": found, "view": view})


def _given(task_id: int, query: QueryDict) -> _ReadPiece:
    fields = filled(query, "attempt", "against", "path", "cursor", "first", "last", "offset")
    return parse(_ReadPiece, fields | {"task_id": task_id})


def _shown(file: FileDiff, given: _ReadPiece) -> _Shown:
    lines = lines_of(file.patch)
    cited = (index for index, line in enumerate(lines) if line.new and given.first <= line.new <= given.last)
    at = next(cited, 0)
    start = given.offset or (at - _CONTEXT_LINES if at > limits.PIECE_LINES // 2 else 0)
    part = lines[start : start + limits.PIECE_LINES]
    return _Shown(file, highlighted(file.path, part), start, max(0, len(lines) - start - len(part)))
