"""The geometry of charts, in percent, so that they fill any width and their text keeps its size."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from django.utils.html import format_html_join

from workflow.selectors.insights import EndedTask, Ending

_MOST_COLUMNS, _FEWEST_COLUMNS = 30, 7


@dataclass(frozen=True)
class Span:
    first: datetime
    last: datetime

    def across(self, moment: datetime) -> float:
        return (moment - self.first) / (self.last - self.first) if self.last > self.first else 0.5


@dataclass(frozen=True)
class Part:
    ending: Ending
    count: int
    start: float
    size: float


@dataclass(frozen=True)
class Chart:
    top: str
    middle: str
    first: datetime
    last: datetime
    marks: str
    """SVG. Hundreds of marks take too long in a template's loop."""


def stacked(endings: Counter[Ending], whole: int) -> list[Part]:
    parts, before = [], 0
    for ending in filter(endings.get, Ending):
        count = endings[ending]
        parts.append(Part(ending, count, round(100 * before / whole, 2), round(100 * count / whole, 2)))
        before += count
    return parts


def columns(tasks: list[EndedTask], span: Span) -> Chart:
    """One for each day, or for several where there are many."""
    days = max((span.last.date() - span.first.date()).days + 1, _FEWEST_COLUMNS)
    step = ceil(days / _MOST_COLUMNS)
    count = ceil(days / step)
    first = span.last - timedelta(days=count * step - 1)
    endings: dict[int, Counter[Ending]] = defaultdict(Counter)
    for task in tasks:
        endings[(task.at.date() - first.date()).days // step][task.ending] += 1
    top = 2 * ceil(max(each.total() for each in endings.values()) / 2)
    marks = format_html_join(
        "",
        '<rect class="{}" x="{}%" y="{}%" width="{}%" height="{}%"><title>{}: {} {}</title></rect>',
        (
            (
                part.ending,
                round(100 * (index + 0.15) / count, 2),
                round(100 - part.start - part.size, 2),
                round(70 / count, 2),
                part.size,
                f"{first + timedelta(days=index * step):%F}",
                part.count,
                part.ending.replace("_", " "),
            )
            for index, each in endings.items()
            for part in stacked(each, top)
        ),
    )
    return Chart(str(top), str(top // 2), first, span.last, marks)


def dots(
    values: list[tuple[EndedTask, float]], span: Span, series: dict[str, int], label: Callable[[float], str]
) -> Chart | None:
    if not values:
        return None
    top = max(value for _, value in values) or 1
    marks = format_html_join(
        "",
        '<circle class="series-{}" cx="{}%" cy="{}%" r="3"><title>#{} {}: {}</title></circle>',
        (
            (
                series[task.profile],
                round(1 + 98 * span.across(task.at), 1),
                round(100 - 100 * value / top, 1),
                task.id,
                task.profile,
                label(value),
            )
            for task, value in values
        ),
    )
    return Chart(label(top), label(top / 2), span.first, span.last, marks)
