"""The node's jobs. They run beside the slots, and each result is kept until the server has it."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from uuid import UUID

from bridge.attempts.failures import failure_of
from bridge.daemon.slots import Slots
from bridge.daemon.threads import spawn
from bridge.home import BridgeHome, write_privately
from bridge.jobs import perform
from bridge.link import Link, Refused
from bridge.policy.handover import retire_handovers, take_handover
from bridge.repository.trash import Trash
from bridge.supervision.stop import Stop
from workflow.protocol.errors import Forbidden
from workflow.protocol.events import Failure
from workflow.protocol.jobs import Announce, Job, JobFailed, JobResult, OwedJobs
from workflow.protocol.node import Acknowledged
from workflow.protocol.phases import FINAL
from workflow.protocol.reasons import Reason

logger = logging.getLogger(__name__)

_RESULT = ".result"
# A slow hook holds up no pin. Merges take turns, since they may move the same branch.
_AT_ONCE = {"pin": 4, "merge": 1, "announce": 4}


class Errands:
    def __init__(
        self, home: BridgeHome, link: Link, trash: Trash, slots: Slots, changed: Callable[[], None]
    ) -> None:
        self._home, self._link, self._trash, self._changed = home, link, trash, changed
        self._slots = slots
        self._lanes: dict[tuple[str, str], ThreadPoolExecutor] = {}
        self._in_hand: set[UUID] = set()
        self._wanted = threading.Event()
        self._stop = Stop()

    @property
    def in_hand(self) -> list[UUID]:
        return list(self._in_hand)

    def want_jobs(self) -> None:
        self._wanted.set()

    def recover(self) -> None:
        for path in self._home.outbox.glob(f"*{_RESULT}"):
            job = UUID(path.stem)
            self._in_hand.add(job)
            spawn("job", partial(self._deliver, job, path.read_text(encoding="utf-8")))

    def fetch_for_ever(self) -> None:
        while self._wanted.wait() and not self._stop.failure:
            self._wanted.clear()
            # Taken before asking: the list may still hold a job that is finished by the time it arrives.
            known = set(self._in_hand)
            with suppress(Refused, RuntimeError):  # The lanes refuse once they are closed.
                for job in self._link.insist("jobs", "{}", OwedJobs).jobs:
                    if job.id not in known:
                        self._in_hand.add(job.id)
                        self._lane_of(job).submit(self._perform, job)
                self._changed()

    def close(self, failure: Failure) -> None:
        self._stop.request(failure)
        for lane in list(self._lanes.values()):
            lane.shutdown(cancel_futures=True)

    def _lane_of(self, job: Job) -> ThreadPoolExecutor:
        """Each workspace has its own, so that one whose remote hangs holds up no other."""
        spec = job.spec
        key = spec.kind, spec.contract.workspace if spec.kind == "merge" else spec.workspace
        if key not in self._lanes:
            self._lanes[key] = ThreadPoolExecutor(_AT_ONCE[spec.kind], spec.kind)
        return self._lanes[key]

    def _perform(self, job: Job) -> None:
        if isinstance(job.spec, Announce):  # A cancelled task rests before its work is there to back up.
            self._slots.let_end(job.spec.attempts)
        try:
            outcome = JobResult(result=perform(job, self._home, self._stop))
        except Exception as error:
            if self._stop.failure:  # It is still owed, and the next Bridge runs it.
                return
            failure = failure_of(error, Reason.PREPARATION_FAILED)
            logger.warning(
                "task=%s job=%s The %s failed: %r", job.task, job.id, job.spec.kind, failure.detail
            )
            outcome = JobResult(result=JobFailed(failure=failure))
        result = outcome.model_dump_json()
        with suppress(OSError, Forbidden):
            if job.spec.kind != "pin":  # A pin may just as well be made again.
                write_privately(self._home.outbox / f"{job.id}{_RESULT}", result)
            if isinstance(job.spec, Announce) and job.spec.phase in FINAL:
                if job.spec.handover:  # A task that is cancelled in the queue has not taken it yet.
                    take_handover(self._home, job.spec.handover, job.spec.workspace, job.task)
                retire_handovers(self._home, job.task)
        self._trash.take(self._home.attempt(job.id))
        spawn("job", partial(self._deliver, job.id, result))

    def _deliver(self, job: UUID, result: str) -> None:
        try:
            self._link.insist(f"jobs/{job}", result, Acknowledged)
        except Refused as refusal:
            logger.error("job=%s The server refused the result: %s", job, refusal.message)
            # Left unanswered, the job would be owed, and run, for ever.
            failure = Failure(reason=Reason.SETTLEMENT_FAILED, detail=refusal.message)
            with suppress(Refused):
                self._link.insist(f"jobs/{job}", JobResult(result=JobFailed(failure=failure)), Acknowledged)
        (self._home.outbox / f"{job}{_RESULT}").unlink(missing_ok=True)
        self._in_hand.discard(job)
