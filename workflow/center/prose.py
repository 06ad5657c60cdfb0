"""Goals, feedback and remedies as HTML that links to nothing and loads nothing."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from django.utils.html import format_html
from django.utils.safestring import SafeString

from workflow.protocol import limits
from workflow.protocol.terminal import inert, plain

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


def prose(text: str) -> SafeString:
    if len(text) > limits.MARKDOWN_CHARACTERS:
        return format_html('<p class="as-typed">{}</p>', inert(text))
    return _marked_up(inert(text))


def account(text: str) -> SafeString:
    """Feedback, or why something failed. Several lines mostly quote a program, whose layout matters."""
    text = plain(text).strip()
    return format_html('<pre class="output" tabindex="0">{}</pre>', text) if "\n" in text else prose(text)


@lru_cache(maxsize=64)
def _marked_up(text: str) -> SafeString:
    return SafeString(_markdown().render(text))


@cache
def _markdown() -> "MarkdownIt":
    """Code and lists only. Links, images and HTML stay as typed, and so do `__init__` and `a*b*c`."""
    from markdown_it import MarkdownIt

    return MarkdownIt("zero", {"breaks": True}).enable(["backticks", "fence", "list", "newline"])
