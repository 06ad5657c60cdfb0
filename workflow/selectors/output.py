"""A task's log by step, in bounded runs of chunks. The caller has checked that the task is visible."""

from dataclasses import dataclass
from itertools import accumulate
from uuid import UUID

from django.db.models import Max, Min, QuerySet

from workflow.models import AttemptEvent
from workflow.protocol import limits
from workflow.selectors.budget import size_of


@dataclass(frozen=True)
class Step:
    """One stream of one attempt."""

    attempt: UUID
    stream: str
    newest: int


@dataclass(frozen=True)
class Chunks:
    texts: dict[int, str]
    """By id, oldest first."""
    more: bool
    """In the direction of reading."""


def steps_of(task_id: int) -> list[Step]:
    streams = _log(task_id).values_list("attempt", "stream").annotate(oldest=Min("pk"), newest=Max("pk"))
    return [Step(attempt, stream, newest) for attempt, stream, _, newest in streams.order_by("oldest")]


def chunks_from(task_id: int, attempt: UUID, stream: str, chunk: int) -> Chunks:
    return _read(_log(task_id).filter(attempt=attempt, stream=stream, pk__gte=chunk).order_by("pk"))


def last_chunks(
    task_id: int, attempt: UUID, stream: str | None = None, most: int = limits.PAGE_ROWS
) -> Chunks:
    log = _log(task_id).filter(attempt=attempt).order_by("-pk")
    return _read(log if stream is None else log.filter(stream=stream), most)


def _log(task_id: int) -> QuerySet[AttemptEvent]:
    return AttemptEvent.objects.filter(task=task_id, kind="log")


def _read(events: QuerySet[AttemptEvent], most: int = limits.PAGE_ROWS) -> Chunks:
    """The first chunk, which may be mostly read already, and a page more. Sizes come without the text."""
    found = list(events.values_list("pk", size_of("text"))[: most + 1])
    before = accumulate((size for _, size in found[1:]), initial=0)
    wanted = [pk for (pk, _), used in zip(found[1:most], before, strict=False) if used < limits.PAGE_BYTES]
    wanted += [pk for pk, _ in found[:1]]
    texts = AttemptEvent.objects.filter(pk__in=wanted).order_by("pk").values_list("pk", "text")
    return Chunks(dict(texts), more=len(found) > len(wanted))
