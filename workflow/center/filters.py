"""Template filters. They are built in, so no template has to load them."""

from datetime import datetime
from urllib.parse import urlencode

from django import template
from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from workflow.center import states
from workflow.center.prose import account, prose
from workflow.models import Project
from workflow.protocol.terminal import inert, plain

register = template.Library()
for _filter in (
    account,
    prose,
    plain,
    states.attempt_name,
    states.glyph,
    states.next_step,
    states.merge_state,
    states.state,
    states.words,
):
    register.filter(_filter.__name__, _filter)


@register.filter
def visible(text: object) -> str:
    return inert(str(text))


@register.filter
def when(moment: datetime | None) -> str:
    """The same for every reader and at any time; the browser turns it into "3 min ago"."""
    if moment is None:
        return "never"
    return format_html('<time datetime="{}">{}</time>', f"{moment:%FT%TZ}", f"{moment:%F %R} UTC")


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.filter
def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


@register.filter
def counted(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<svg class="icon {0}" aria-hidden="true"><use href="#i-{0}"/></svg>', name)


@register.simple_tag
def csrf_cookie_name() -> str:
    return settings.CSRF_COOKIE_NAME


@register.filter
def in_project(project: Project | str) -> str:
    """The query that keeps a link in the page's project, if the page has one."""
    return f"?{urlencode({'project': project})}" if project else ""


@register.filter
def at_fault(error: str) -> str:
    """The attributes of a field that was refused."""
    return mark_safe('aria-invalid="true" aria-describedby="refused" autofocus') if error else ""


@register.filter
def lines(items: list[str]) -> str:
    return "\n".join(items)
