"""Text from users and agents, made safe to show and true to what was written."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from workflow.protocol import limits

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Controls, and the marks that reorder text so that code reads as something that it is not.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Still to be escaped as HTML."""
    return _UNSEEN.sub(_stand_in, text.replace("\r\n", "\n"))


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def prose(text: str) -> SafeString:
    if len(text) > limits.MARKDOWN_CHARACTERS:
        return format_html('<p class="as-typed">{}</p>', visible(text))
    return _marked_up(visible(text))


@lru_cache(maxsize=64)
def _marked_up(text: str) -> SafeString:
    return mark_safe(_markdown().render(text))


@cache
def _markdown() -> "MarkdownIt":
    """Code and lists only. Links, images and HTML stay as typed, and so do `__init__` and `a*b*c`."""
    from markdown_it import MarkdownIt

    return MarkdownIt("zero", {"breaks": True}).enable(["backticks", "fence", "list", "newline"])
