"""A task's history, log, diff and receipt, in bounded pages."""

from django.db.models import Value

from workflow.actor import Actor
from workflow.models import AttemptEvent
from workflow.protocol.errors import Conflict, NotFound
from workflow.protocol.events import FileDiff
from workflow.protocol.requests import ReadDiff, ReadLog, ReadPage
from workflow.protocol.views import DiffPage, HistoryPage, HistoryView, LogChunk, LogPage, ReceiptView
from workflow.selectors.budget import while_page_has_room
from workflow.selectors.tasks import visible_task


def history_page(actor: Actor, given: ReadPage) -> HistoryPage:
    task = visible_task(actor, given.task_id)
    columns = [name for name in HistoryView.model_fields if name != "detail"]
    later = task.history.filter(sequence__gt=given.cursor).order_by("sequence")
    rows = later.values(*columns, text=while_page_has_room("detail", "sequence", given.max_bytes))[
        : given.limit
    ]
    entries = [
        HistoryView(detail=row["text"], **{name: row[name] for name in columns})
        for row in rows
        if row["text"] is not None
    ]
    more = entries and entries[-1].sequence < task.history_length
    return HistoryPage(entries=entries, next=entries[-1].sequence if more else None)


def log_page(actor: Actor, given: ReadLog) -> LogPage:
    # The task first: if it is at rest now, the chunks read afterwards are all that led there.
    task = visible_task(actor, given.task_id)
    events = AttemptEvent.objects.filter(task=task, kind="log", pk__gt=given.cursor).order_by("pk")
    if given.attempt:
        events = events.filter(attempt=given.attempt)
    if given.stream:
        events = events.filter(stream=given.stream)
    columns = ("pk", "attempt", "attempt__purpose", "attempt__number", "stream", "at")
    rows = list(
        events.values_list(*columns, while_page_has_room("text", "pk", given.max_bytes))[: given.limit + 1]
    )
    shown = [row for row in rows[: given.limit] if row[-1] is not None]
    return LogPage(
        chunks=[
            LogChunk.model_validate(dict(zip(LogChunk.model_fields, row[1:], strict=True))) for row in shown
        ],
        next=shown[-1][0] if shown else given.cursor,
        more=len(shown) < len(rows),
        at_rest=task.at_rest,
    )


def diff_page(actor: Actor, given: ReadDiff) -> DiffPage:
    task = visible_task(actor, given.task_id)
    kept = task.attempts.filter(purpose="work", commit__isnull=False).order_by("-fence")
    kept = kept.select_related("contract").defer("ending", "contract__content")
    attempt = (kept.filter(pk=given.attempt) if given.attempt else kept).first()
    if attempt is None:
        if given.attempt:
            raise NotFound(f"Task {task.pk} has no kept work from attempt {given.attempt}.", field="attempt")
        return DiffPage(
            attempt=None, base=None, commit=None, total_files=0, files_left_out=0, files=[], next=None
        )

    files = attempt.diff_files.filter(against=given.against, position__gt=given.cursor).order_by("position")
    if given.path:
        files = files.filter(path=given.path)
    columns = [name for name in FileDiff.model_fields if name != "patch"]
    patch = while_page_has_room("patch", "position", given.max_bytes) if given.patches else Value("")
    rows = list(files.values("position", *columns, text=patch)[: given.limit + 1])
    shown = [row for row in rows[: given.limit] if row["text"] is not None]
    stored, left_out = attempt.diff_sizes.get(given.against, (0, 0))
    return DiffPage(
        attempt=attempt.pk,
        base=attempt.contract.base,
        commit=attempt.commit,
        total_files=stored + left_out,
        files_left_out=left_out if attempt.excerpts_kept else stored + left_out,
        files=[FileDiff(patch=row["text"], **{name: row[name] for name in columns}) for row in shown],
        next=shown[-1]["position"] if len(shown) < len(rows) else None,
    )


def receipt_of(actor: Actor, task_id: int) -> ReceiptView:
    task = visible_task(actor, task_id)
    if task.receipt is None:
        raise Conflict(f"Task {task_id} has no receipt: only an accepted task has one.", code="wrong_phase")
    return ReceiptView(digest=task.receipt.digest, envelope=task.receipt.envelope)
