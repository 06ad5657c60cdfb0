"""The heartbeat renews leases and learns what the node is owed, whatever became of the doorbells."""

import logging
import threading
from collections.abc import Callable
from typing import NoReturn

from bridge.link import Link, Refused, pause_after
from bridge.supervision.clock import now
from workflow.protocol import limits
from workflow.protocol.errors import Unavailable
from workflow.protocol.node import Heartbeat, Owed

logger = logging.getLogger(__name__)

# A long poll that finds something owed returns at once, and would again until that is in hand.
_BREATH_SECONDS = 0.2


class Pulse:
    def __init__(
        self,
        link: Link,
        state: Callable[[], Heartbeat],
        answered: Callable[[Heartbeat, Owed, float], None],
        refused: Callable[[Refused], None],
    ) -> None:
        self._link, self._state, self._answered, self._refused = link, state, answered, refused
        self._interval: float = limits.HEARTBEAT_SECONDS
        self._long_polling = False
        self._failures = 0
        self._due = threading.Event()

    def changed(self) -> None:
        """The long poll under way names other leases or slots than the node has now."""
        if self._long_polling:
            self._due.set()

    def bells_heard(self, heard: bool) -> None:
        self._long_polling = not heard
        self._due.set()

    def run(self) -> NoReturn:
        # The first beat never waits: it learns the lease's length, and with it the pace.
        wait: float = 0
        while True:
            due = self._due = threading.Event()
            # On a thread of its own, so that a reply which never comes delays no renewal.
            threading.Thread(target=self._beat, args=(wait, due), name="beat", daemon=True).start()
            due.wait(self._interval)
            wait = self._interval if self._long_polling else 0

    def _beat(self, wait: float, due: threading.Event) -> None:
        asked_at = now()
        heartbeat = self._state().model_copy(update={"wait": wait})
        try:
            owed = self._link.call("heartbeat", heartbeat, Owed, timeout=wait + limits.NODE_CALL_SECONDS)
        except Refused as refusal:
            self._refused(refusal)
            return
        except Unavailable as error:
            if not self._failures:
                logger.warning("%s Trying again until it answers.", error.message)
            self._failures += 1
            self._again(due, pause_after(self._failures))
            return
        if self._failures:
            logger.info("The server answers again.")
        self._failures = 0
        interval, self._interval = self._interval, min(limits.HEARTBEAT_SECONDS, owed.lease_seconds / 4)
        self._answered(heartbeat, owed, asked_at)
        if self._long_polling or interval != self._interval:
            self._again(due, _BREATH_SECONDS)

    @staticmethod
    def _again(due: threading.Event, pause: float) -> None:
        due.wait(pause)
        due.set()
