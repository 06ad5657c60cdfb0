"""The Bridge's parts, wired together. There is one Bridge for each home."""

import logging
import queue
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from uuid import UUID

import filelock

from bridge.daemon import doorbell
from bridge.daemon.errands import Errands
from bridge.daemon.heartbeat import Pulse
from bridge.daemon.leases import Leases
from bridge.daemon.reporter import Reporter
from bridge.daemon.slots import Slots
from bridge.daemon.threads import spawn
from bridge.home import BridgeHome
from bridge.link import Link, Refused, load_membership
from bridge.policy.handover import expire_handovers
from bridge.repository.trash import Trash
from bridge.sandbox.pruning import prune_caches
from bridge.supervision.tree import end_orphans, mark_as_bridge
from workflow.protocol import limits
from workflow.protocol.errors import Conflict
from workflow.protocol.events import Failure
from workflow.protocol.node import Bell, Heartbeat, Owed
from workflow.protocol.reasons import Reason

logger = logging.getLogger(__name__)

SHUT_DOWN = Failure(reason=Reason.INTERRUPTED, detail="The node's Bridge was shut down during this attempt.")


def run_bridge(home: BridgeHome, ready: Callable[[], None]) -> None:
    """Until TERM or INT. `ready` is called once the server has the node's report."""
    home.create()
    lock = filelock.FileLock(home.lock_file)
    try:
        lock.acquire(timeout=1)  # A killed Bridge may take a moment to let go.
    except filelock.Timeout:
        raise Conflict(f"A Bridge is already running for {home.root}.") from None
    Bridge(home, ready).run()


class Bridge:
    def __init__(self, home: BridgeHome, ready: Callable[[], None]) -> None:
        self._home, self._ready = home, ready
        self._membership = load_membership(home)
        # Of the standard library's queues and events, only this one may be used in a signal handler.
        self._endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
        self._reported = False
        link = Link(self._membership.url, self._membership.token)
        self._trash = Trash(home.state / "trash")
        self._pulse = Pulse(link, self._state, self._answered, self._refused)
        self._reporter = Reporter(home, link, self._report_taken)
        self._leases = Leases(self._pulse.changed)
        self._slots = Slots(
            home, link, self._leases, self._trash, lambda: self._reporter.policy().slots, self._pulse.changed
        )
        self._errands = Errands(home, link, self._trash, self._slots, self._pulse.changed)

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: self._endings.put(None))
        # Without one of its threads the Bridge would look alive and be stuck. A restart mends all.
        threading.excepthook = lambda crash: self._endings.put(crash.exc_value)
        self._start()
        while True:
            with suppress(queue.Empty):
                error = self._endings.get(timeout=limits.CLEAN_UP_SECONDS)
                break
            expire_handovers(self._home)
        self._shut_down(deliver=not isinstance(error, Refused))
        if error:
            raise error

    def _start(self) -> None:
        if orphans := end_orphans(self._home.root):
            logger.warning("Ended %d processes that the last Bridge left running.", orphans)
        mark_as_bridge(self._home.root)
        for folder in list(self._home.attempts.iterdir()):
            if not any(self._home.outbox.glob(f"{folder.name}.*")):
                self._trash.take(folder)
        expire_handovers(self._home)
        self._slots.recover()
        self._errands.recover()
        if url := self._membership.broker_url:
            node = self._membership.node_id
            spawn("doorbell", partial(doorbell.listen, url, node, self._ring, self._pulse.bells_heard))
        else:
            logger.info("The server offers no Redis, so work is asked for over HTTP.")
            self._pulse.bells_heard(False)
        spawn("reporter", self._reporter.report_for_ever)
        spawn("heartbeat", self._pulse.run)
        spawn("leases", self._leases.watch)
        spawn("claims", self._slots.claim_for_ever)
        spawn("jobs", self._errands.fetch_for_ever)
        spawn("pruning", self._prune_for_ever)

    def _prune_for_ever(self) -> None:
        looked_at = 0.0
        while True:
            time.sleep(limits.CLEAN_UP_SECONDS)
            used_since, looked_at = looked_at, time.time()
            for workspace in list(self._home.workspaces.iterdir()):
                prune_caches(self._home.caches(workspace.name), self._trash.take, used_since)

    def _shut_down(self, deliver: bool) -> None:
        logger.info("Shutting down.")
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # After a second Ctrl-C, the next start does the rest.
        self._slots.close(SHUT_DOWN)
        self._errands.close(SHUT_DOWN)
        self._slots.wait_until_kept(limits.SHUTDOWN_SECONDS)
        if deliver:
            self._slots.wait_until_delivered(limits.STOP_GRACE_SECONDS)

    def _ring(self, bell: Bell, subject: UUID) -> None:
        match bell:
            case Bell.OFFER:
                self._slots.want_work()
            case Bell.STOP:
                self._leases.withdraw(subject)
            case Bell.JOB:
                self._errands.want_jobs()

    def _state(self) -> Heartbeat:
        return Heartbeat(
            leases=self._leases.listed(), free_slots=self._slots.free, busy_with=self._errands.in_hand
        )

    def _answered(self, heartbeat: Heartbeat, owed: Owed, asked_at: float) -> None:
        for attempt in owed.stops:
            self._leases.withdraw(attempt)
        self._leases.renewed(heartbeat.leases, asked_at, owed.lease_seconds)
        if owed.offers:
            self._slots.want_work()
        if owed.jobs:
            self._errands.want_jobs()
        self._reporter.compare_with(owed.report_digest)

    def _refused(self, refusal: Refused) -> None:
        if refusal.of_the_node:
            self._endings.put(refusal)
        else:
            logger.error("The server refused a heartbeat: %s", refusal.message)

    def _report_taken(self) -> None:
        if not self._reported:
            self._reported = True
            logger.info("Node '%s' is connected to %s.", self._membership.name, self._membership.url)
            self._ready()
