"""The leases that the node holds. An agent is stopped before a lease that could not be renewed runs out."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NoReturn
from uuid import UUID

from bridge.supervision.clock import now
from bridge.supervision.stop import Stop
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.node import Assignment, Lease
from workflow.protocol.reasons import Reason

WITHDRAWN = Failure(reason=Reason.INTERRUPTED, detail="The server stopped this attempt.")
UNRENEWED = Failure(
    reason=Reason.LEASE_EXPIRED,
    detail="The node could not renew its lease in time, because it slept or could not reach the server.",
)


def work_until(asked_at: float, lease_seconds: int) -> float:
    """Counted from before the server was asked, and early enough for a stop's grace period."""
    return asked_at + lease_seconds - min(limits.STOP_GRACE_SECONDS + 1, lease_seconds / 4)


@dataclass
class _Held:
    fence: int
    stop: Stop
    until: float | None
    """None once it has lapsed by the node's own reckoning. It is still renewed, for the last events."""


class Leases:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._held: dict[UUID, _Held] = {}
        # A stop's message can overtake the reply to the claim that won the attempt.
        self._withdrawn: deque[UUID] = deque(maxlen=limits.SLOTS)
        self._guard = threading.Condition()

    def hold(self, assignment: Assignment, stop: Stop, asked_at: float) -> None:
        with self._guard:
            if assignment.attempt in self._withdrawn:
                stop.request(WITHDRAWN)
                return
            until = work_until(asked_at, assignment.lease_seconds)
            self._held[assignment.attempt] = _Held(assignment.fence, stop, until)
            self._guard.notify()
        self._changed()

    def listed(self) -> list[Lease]:
        with self._guard:
            return [Lease(attempt=attempt, fence=held.fence) for attempt, held in self._held.items()]

    def renewed(self, leases: Iterable[Lease], asked_at: float, lease_seconds: int) -> None:
        with self._guard:
            for lease in leases:
                if (held := self._held.get(lease.attempt)) and held.until is not None:
                    held.until = max(held.until, work_until(asked_at, lease_seconds))

    def withdraw(self, attempt: UUID) -> None:
        with self._guard:
            self._withdrawn.append(attempt)
            held = self._held.pop(attempt, None)
        if held:
            held.stop.request(WITHDRAWN)

    def release(self, attempt: UUID) -> None:
        with self._guard:
            self._held.pop(attempt, None)

    def watch(self) -> NoReturn:
        with self._guard:
            while True:
                for held in self._held.values():
                    if held.until is not None and held.until <= now():
                        held.until = None
                        held.stop.request(UNRENEWED)
                ends = [held.until for held in self._held.values() if held.until is not None]
                # A wait's own timer stands still while the machine sleeps, so look at the clock each second.
                self._guard.wait(min(1, min(ends) - now()) if ends else None)
