from collections.abc import Iterable
from typing import TypeVar

N = TypeVar("N", int, float)


def total(amounts: Iterable[N | None]) -> N | None:
    """Unknown if any part is: what a CLI does not report is not zero."""
    given = list(amounts)
    known = [amount for amount in given if amount is not None]
    return sum(known) if len(known) == len(given) else None
