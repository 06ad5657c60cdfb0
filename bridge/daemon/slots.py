"""Claiming attempts while a slot is free, and seeing each through: run, deliver, clean up."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from uuid import UUID

from bridge.attempts.attempt import Attempt
from bridge.attempts.outbox import SUFFIX, Outbox
from bridge.daemon.claim_key import ClaimKey
from bridge.daemon.courier import deliver
from bridge.daemon.leases import WITHDRAWN, Leases
from bridge.daemon.threads import spawn
from bridge.home import BridgeHome
from bridge.link import Link, Refused
from bridge.repository.trash import Trash
from bridge.supervision.clock import now
from workflow.protocol import limits
from workflow.protocol.errors import Unavailable
from workflow.protocol.events import Failure
from workflow.protocol.node import Abandonment, Acknowledged, Claim, ClaimReply

logger = logging.getLogger(__name__)

# The next claim is made once the server has the last event, unless that takes longer than this.
_DELIVERY_SECONDS = 1


class Slots:
    def __init__(
        self,
        home: BridgeHome,
        link: Link,
        leases: Leases,
        trash: Trash,
        count: Callable[[], int],
        changed: Callable[[], None],
    ) -> None:
        self._home, self._link, self._leases, self._trash = home, link, leases, trash
        self._count, self._changed = count, changed
        self._key = ClaimKey(home.state / "claim-key")
        self._wanted = threading.Event()
        self._guard = threading.Condition()
        self._attempts: dict[UUID, Attempt] = {}
        """Every attempt that still has an outbox."""
        self._busy: set[UUID] = set()
        self._unkept: set[UUID] = set()
        self._closed = False
        self._offered = True

    @property
    def free(self) -> int:
        return 0 if self._closed else max(self._count() - len(self._busy), 0)

    def want_work(self) -> None:
        """An offer may be due. It is claimed now, or as soon as a slot is free."""
        self._offered = True
        self._wanted.set()

    def recover(self) -> None:
        """Take up what a dead Bridge left, before anything is claimed."""
        for path in sorted(self._home.outbox.glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime):
            if outbox := Outbox.reopen(path):
                attempt = Attempt(self._home, outbox)
                self._start(attempt, attempt.recover, now())
            else:
                path.unlink()

    def claim_for_ever(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            with suppress(Refused):
                while self._offered and self.free:
                    self._offered = False  # Before asking, so that a bell during the call is not lost.
                    if self._claim():
                        self._offered = True

    def let_end(self, attempts: Iterable[UUID]) -> None:
        """The server has given these up. Returns once their work is kept."""
        for attempt in filter(None, map(self._attempts.get, attempts)):
            attempt.stop.request(WITHDRAWN)
            attempt.outbox.wait_for_end()

    def close(self, failure: Failure) -> None:
        with self._guard:
            self._closed = True
            for attempt in self._attempts.values():
                attempt.stop.request(failure)

    def wait_until_kept(self, seconds: float) -> None:
        with self._guard:
            self._guard.wait_for(lambda: not self._busy, seconds)

    def wait_until_delivered(self, seconds: float) -> None:
        with self._guard:
            self._guard.wait_for(lambda: self._attempts.keys() <= self._unkept, seconds)

    def _claim(self) -> bool:
        """Whether another claim is worth making."""
        # Taken before asking: after a restart the key may name an attempt that is wound up meanwhile.
        asked_at, known = now(), set(self._attempts)
        reply = self._link.insist("claim", Claim(key=self._key.value), ClaimReply)
        if assignment := reply.assignment:
            with self._guard:
                if self._closed:  # The key stays, so the next Bridge finds this attempt and runs it.
                    return False
                if assignment.attempt not in known:
                    earlier = [
                        each for each in self._attempts.values() if each.task == assignment.contract.task
                    ]
                    for each in earlier:
                        each.stop.request(WITHDRAWN)
                    attempt = Attempt(self._home, Outbox.begin(self._home.outbox, assignment))
                    logger.info(
                        "task=%s attempt=%s Claimed to %s", attempt.task, attempt.id, assignment.purpose
                    )
                    self._start(attempt, partial(attempt.run, earlier), asked_at)
        if assignment or reply.spent:
            self._key.renew()
        return reply.more or reply.spent

    def _start(self, attempt: Attempt, run: Callable[[], None], asked_at: float) -> None:
        with self._guard:
            self._attempts[attempt.id] = attempt
            self._busy.add(attempt.id)
        self._leases.hold(attempt.assignment, attempt.stop, asked_at)
        spawn("slot", partial(self._see_through, attempt, run))

    def _see_through(self, attempt: Attempt, run: Callable[[], None]) -> None:
        courier = spawn("courier", partial(deliver, attempt.outbox, self._link, attempt.stop.request))
        run()
        courier.join(_DELIVERY_SECONDS)
        with self._guard:
            self._busy.discard(attempt.id)
            self._guard.notify_all()
        self._wanted.set()
        self._changed()
        courier.join()
        self._leases.release(attempt.id)
        failures = 0
        while not self._clean_up(attempt):
            failures += 1
            time.sleep(min(failures, limits.FREEZE_RETRY_SECONDS))

    def _clean_up(self, attempt: Attempt) -> bool:
        """The outbox goes last: while it is there, a restart finishes what was left."""
        safe = attempt.secure() is None and self._tell_of_late_work(attempt)
        if safe:
            attempt.discard_checkouts()
            self._trash.take(self._home.attempt(attempt.id))
            attempt.outbox.path.unlink(missing_ok=True)
        with self._guard:
            if safe:
                self._unkept.discard(attempt.id)
                del self._attempts[attempt.id]
            else:
                self._unkept.add(attempt.id)
            self._guard.notify_all()
        return safe

    def _tell_of_late_work(self, attempt: Attempt) -> bool:
        """False while the server has yet to hear of it."""
        if attempt.kept_late is None:
            return True
        detail = "Its work was frozen after it had ended."
        word = Abandonment(fence=attempt.assignment.fence, detail=detail, commit=attempt.kept_late)
        try:
            with suppress(Refused):
                self._link.call(f"attempts/{attempt.id}/abandon", word, Acknowledged)
        except Unavailable:
            return False
        return True
