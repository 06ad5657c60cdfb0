"""The parts of a page that stay live. A page and its stream render them with the same function.

A region is a list of elements, each keyed by a digest of its HTML. The browser keeps the elements whose key
it has, so an update carries only what changed and leaves focus, selection and typing alone.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe


@dataclass(frozen=True)
class Element:
    key: str
    html: SafeString

    def __html__(self) -> str:
        return self.html


Regions = dict[str, list[Element]]


@dataclass(frozen=True)
class Source:
    """What a stream shows: the topics that change it, and how to render it."""

    topics: list[str]
    render: Callable[[], Regions]
    ages: Callable[[Regions], bool] = lambda _: True
    """Whether what is shown can change with no event: a node goes offline, a quota comes back."""


def element(template: str, **context: object) -> Element:
    """The template has one root, with attributes. It sees no request: many readers share the result."""
    html = render_to_string(f"center/{template}.html", context).strip()
    key = hashlib.blake2b(html.encode(), digest_size=8).hexdigest()
    return Element(key, mark_safe(html.replace(" ", f' data-key="{key}" ', 1)))


def changes(old: Regions, new: Regions) -> dict[str, list[tuple[str, str | None]]]:
    """Each region that differs: its keys in order, with HTML only where the reader lacks it."""
    had = {name: {each.key for each in elements} for name, elements in old.items()}
    return {
        name: [(each.key, None if each.key in had.get(name, ()) else each.html) for each in elements]
        for name, elements in new.items()
        if elements != old.get(name)
    }
