"""Sending one attempt's outbox, in order. Each attempt has its own courier, so none holds up another."""

import logging
from collections.abc import Callable
from contextlib import suppress

from bridge.attempts.outbox import Outbox
from bridge.link import Link, Refused
from workflow.protocol.events import Failure
from workflow.protocol.node import Abandonment, Acknowledged, EventsTaken
from workflow.protocol.reasons import Reason

logger = logging.getLogger(__name__)

# Progress is for people to watch, and a request for each line would cost the server more than the lines do.
_GATHER_SECONDS = 0.04


def deliver(outbox: Outbox, link: Link, stop: Callable[[Failure], object]) -> None:
    """Returns once the server has the attempt's last word, or wants no more of it."""
    attempt, fence = outbox.assignment.attempt, outbox.assignment.fence
    try:
        while batch := outbox.next_batch(_GATHER_SECONDS):
            with suppress(OSError):
                outbox.sync()
            body = f'{{"fence":{fence},"events":[{",".join(batch)}]}}'
            link.insist(f"attempts/{attempt}/events", body, EventsTaken)
            outbox.sent(len(batch))
    except Refused as refusal:
        logger.error("attempt=%s The server refused an event for good: %s", attempt, refusal.message)
        stop(Failure(reason=Reason.SETTLEMENT_FAILED, detail=refusal.message))
        work = outbox.wait_for_end().work
        abandonment = Abandonment(fence=fence, detail=refusal.message, commit=work.commit if work else None)
        with suppress(Refused):
            link.insist(f"attempts/{attempt}/abandon", abandonment, Acknowledged)
