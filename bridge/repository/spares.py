"""Checkouts of a large repository, written ahead of time. No agent or check has ever seen one."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from bridge.errors import Blocked
from bridge.repository.trash import Trash
from workflow.protocol import limits

_PAUSE_SECONDS = 0.7


@dataclass
class _Spare:
    folder: Path
    commit: str
    conversions: str
    whole: bool = False
    wanted: threading.Event = field(default_factory=threading.Event)
    finished: threading.Event = field(default_factory=threading.Event)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Spares:
    def __init__(
        self,
        folder: Path,
        trash: Trash,
        write: Callable[[Path, str], None],
        refresh: Callable[[Path, str], None],
    ) -> None:
        trash.take(folder)  # Nothing says that those of an earlier run reached the disk whole.
        self._folder, self._trash, self._write, self._refresh = folder, trash, write, refresh
        self._lock = threading.Lock()
        self._spares: deque[_Spare] = deque()

    def take(self, folder: Path, base: str, conversions: str, *, more_to_come: bool) -> str | None:
        """Move a spare to `folder` and return its commit, or None if there is none."""
        with self._lock:
            spare = self._spares.popleft() if self._spares else None
            if spare and not spare.wanted.is_set():  # Tasks come faster than the pause allows for.
                for each in (spare, *self._spares):
                    each.wanted.set()
            while (spare or more_to_come) and len(self._spares) < limits.SPARE_CHECKOUTS:
                self._spares.append(_Spare(self._folder / uuid4().hex, base, conversions))
                threading.Thread(
                    target=self._prepare, args=[self._spares[-1]], name="spare", daemon=True
                ).start()
        if spare is None:
            return None
        spare.finished.wait()  # No other could be whole sooner.
        with spare.lock:
            usable, spare.whole = spare.whole and spare.conversions == conversions, False
            if usable:
                spare.folder.rename(folder)
                return spare.commit
        self._trash.take(spare.folder)
        return None

    def _prepare(self, spare: _Spare) -> None:
        # Writing takes every core, and the task that took the last one may be done by then.
        spare.wanted.wait(_PAUSE_SECONDS)
        spare.wanted.set()
        try:
            self._write(spare.folder, spare.commit)
            spare.whole = True
        except (Blocked, OSError):  # Whoever needs a checkout will meet the same fault, and report it.
            self._trash.take(spare.folder)
        finally:
            spare.finished.set()
        # Git reads every file that is as new as its index. Once a second has passed, a new index ends that.
        time.sleep(1.1)
        with spare.lock, suppress(Blocked):
            if spare.whole:
                self._refresh(spare.folder, spare.commit)
