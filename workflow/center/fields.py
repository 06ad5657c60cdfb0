"""Reading what a form or a URL sent."""

from typing import Any

from django.http import QueryDict


def filled(fields: QueryDict, *names: str) -> dict[str, Any]:
    """Those of the named fields that are not blank."""
    given = {name: fields.get(name, "") for name in names}
    return {name: as_typed(value) for name, value in given.items() if value.strip()}


def as_typed(text: str) -> str:
    """Browsers send a line's end as CRLF, which would break a shell command."""
    return text.replace("\r\n", "\n")


def lines_in(text: str) -> list[str]:
    """The items of a field that takes one a line."""
    return [line.strip() for line in text.split("\n") if line.strip()]
