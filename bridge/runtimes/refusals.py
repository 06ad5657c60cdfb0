"""What an error from a CLI's own error channel means. An agent's prose never comes here."""

import re
from datetime import UTC, datetime, timedelta

from workflow.protocol.events import Failure
from workflow.protocol.reasons import Reason

_STATUS = re.compile(r'(?:status|"code")\W{1,3}(\d{3})\b')
_WORDS = {
    Reason.QUOTA_EXHAUSTED: (
        r"quota|usage.limit|rate.limit|too many requests|credit balance|insufficient (funds|credits|balance)"
        r"|out of credits|billing|RESOURCE_EXHAUSTED|exhausted your"
    ),
    Reason.NOT_LOGGED_IN: (
        r"unauthori[sz]ed|unauthenticated|authentication|not logged in|(log|sign) ?in again|invalid_grant"
        r"|api.key (is )?(not valid|missing|expired)|(invalid|incorrect) (x-)?api.key"
        r"|token (could not be refreshed|refresh failed)"
    ),
    Reason.PROVIDER_UNAVAILABLE: (
        r"overloaded|unavailable|at capacity|high demand|server.error|bad gateway|timed? ?out|fetch failed"
        r"|(unable to|cannot) connect|connection (error|failed|refused|reset)|waiting for network"
        r"|stream disconnected|error sending request|ECONN|ENOTFOUND|EAI_AGAIN"
    ),
}
_WAIT = re.compile(r"(?:resets? (?:after|in)|(?:retry|try again) in) ((?:[\d.]+ ?[a-z]+ ?)+)", re.IGNORECASE)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def failure_from(message: str, status: int | None = None, resets_at: datetime | None = None) -> Failure:
    """`agent_failed` unless the provider refused."""
    reason = _reason(message, status)
    if reason is not Reason.QUOTA_EXHAUSTED:
        return Failure(reason=reason, detail=message)
    return Failure(reason=reason, detail=message, resets_at=resets_at or _reset_in(message))


def after(seconds: float) -> datetime:
    return datetime.now(UTC) + timedelta(seconds=seconds)


def _reason(message: str, status: int | None) -> Reason:
    if not status and (found := _STATUS.search(message)):
        status = int(found[1])
    if status in (402, 429):
        return Reason.QUOTA_EXHAUSTED
    if status == 401:
        return Reason.NOT_LOGGED_IN
    if status and status >= 500:
        return Reason.PROVIDER_UNAVAILABLE
    otherwise = Reason.NOT_LOGGED_IN if status == 403 else Reason.AGENT_FAILED
    return next((reason for reason, words in _WORDS.items() if re.search(words, message, re.I)), otherwise)


def _reset_in(message: str) -> datetime | None:
    found = _WAIT.search(message)
    parts = re.findall(r"(\d{1,6}(?:\.\d+)?) ?(ms|[smhd])", found[1].lower()) if found else []
    return after(sum(float(amount) * _SECONDS[unit] for amount, unit in parts)) if parts else None
