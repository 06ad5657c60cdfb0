"""Building blocks for what Postgres refuses, whoever asks."""

from enum import StrEnum

import pgtrigger
from django.db.models import DateTimeField, Func


class Clock(Func):
    """The database's time now, not at the start of the transaction or of a wait for a lock."""

    template = "clock_timestamp()"
    output_field = DateTimeField()


def choices(*enums: type[StrEnum]) -> list[tuple[str, str]]:
    return [(member.value, member.value) for enum in enums for member in enum]


def immutable() -> list[pgtrigger.Trigger]:
    return [pgtrigger.Protect(name="immutable", operation=pgtrigger.Update | pgtrigger.Delete)]


def refuse(name: str, operation: object, when: str) -> pgtrigger.Trigger:
    return pgtrigger.Protect(name=name, operation=operation, condition=pgtrigger.Condition(f"({when})"))
