"""How any step on the node ends an attempt or a job with a reason."""

from datetime import datetime

from workflow.protocol.events import Failure
from workflow.protocol.reasons import Reason


class Blocked(Exception):
    def __init__(self, reason: Reason, detail: str, resets_at: datetime | None = None) -> None:
        super().__init__(detail)
        self.failure = Failure(reason=reason, detail=detail, resets_at=resets_at)
