"""The phases as a waterfall."""

from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

from workflow.protocol.views import HistoryView

_NARROWEST = 0.6


@dataclass(frozen=True)
class Span:
    move: HistoryView
    seconds: float | None
    """None while it lasts."""
    left: float
    width: float
    """In percent. Time at rest has none: a night spent blocked would flatten all the work."""


def spans_of(moves: list[HistoryView], now: datetime) -> list[Span]:
    ends = [move.at for move in moves[1:]]
    lengths = [
        0 if move.at_rest else ((end or now) - move.at).total_seconds()
        for move, end in zip_longest(moves, ends)
    ]
    scale = (100 - _NARROWEST) / (sum(lengths) or 1)
    spans, left = [], 0.0
    for move, end, length in zip_longest(moves, ends, lengths):
        seconds = (end - move.at).total_seconds() if end else None
        spans.append(Span(move, seconds, round(left, 1), round(max(length * scale, _NARROWEST), 1)))
        left += length * scale
    return spans
