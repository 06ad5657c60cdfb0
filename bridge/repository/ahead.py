"""Checkouts that are written while the server still decides. No agent or check has ever seen one."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from bridge.errors import Blocked
from bridge.repository.program import current_stop, interrupted_by
from bridge.repository.trash import Trash
from bridge.supervision.stop import Stop
from workflow.protocol import limits


class Wish(NamedTuple):
    commit: str
    base: str
    shallow: bytes
    """Where the repository's history was cut off at the time."""


@dataclass
class _Job:
    folder: Path
    history: Path | None = None
    """What the checkout borrows, once it is whole."""
    stop: Stop = field(default_factory=Stop)
    finished: threading.Event = field(default_factory=threading.Event)
    taken: threading.Event = field(default_factory=threading.Event)


class Ahead:
    def __init__(
        self,
        folder: Path,
        trash: Trash,
        write: Callable[[Path, Wish], Path | None],
        give_back: Callable[[Path], None],
    ) -> None:
        """`write` fills a folder and borrows a history for it, which `give_back` returns."""
        trash.take(folder)
        folder.mkdir()
        self._folder, self._trash, self._write, self._give_back = folder, trash, write, give_back
        self._lock = threading.Lock()
        self._jobs: dict[Wish, _Job] = {}

    def begin(self, wish: Wish) -> None:
        with self._lock:
            if wish not in self._jobs and len(self._jobs) < limits.EXPECTED_CHECKOUTS:
                job = _Job(self._folder / uuid4().hex)
                threading.Thread(target=self._prepare, args=[wish, job], name="ahead", daemon=True).start()
                self._jobs[wish] = job

    def take(self, wish: Wish, folder: Path) -> Path | None:
        """Move that checkout to `folder` and return its history, or None if there is none."""
        with self._lock:
            if (job := self._jobs.pop(wish, None)) is None:
                return None
        try:
            stop = current_stop()
            with stop.calling(lambda: job.stop.request(stop.failure) if stop.failure else None):
                job.finished.wait()
            stop.raise_if_requested()
            if job.history:
                job.folder.rename(folder)
            history, job.history = job.history, None
            return history
        finally:
            job.taken.set()

    def _prepare(self, wish: Wish, job: _Job) -> None:
        try:
            # Whoever needs the checkout will meet the same fault, and report it.
            with suppress(Blocked, OSError, RuntimeError), interrupted_by(job.stop):
                job.history = self._write(job.folder, wish)
        finally:
            job.finished.set()
            self._clear_when_due(wish, job)

    def _clear_when_due(self, wish: Wish, job: _Job) -> None:
        job.taken.wait(limits.EXPECTED_SECONDS if job.history else 0)
        with self._lock:
            if self._jobs.get(wish) is job:
                del self._jobs[wish]
                job.taken.set()
        job.taken.wait()
        self._trash.take(job.folder)
        if job.history:
            self._give_back(job.history)
