"""The signal that ends an attempt's commands, from any thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bridge.errors import Blocked
from workflow.protocol.events import Failure


class Stop:
    def __init__(self) -> None:
        self.failure: Failure | None = None
        self._lock = threading.RLock()
        self._listeners: list[Callable[[], object]] = []

    def request(self, failure: Failure) -> None:
        """The first request stands. It ends the command under way, and no other starts."""
        with self._lock:
            if self.failure is None:
                self.failure = failure
                for listener in self._listeners:
                    listener()

    def raise_if_requested(self) -> None:
        if failure := self.failure:
            raise Blocked(failure.reason, failure.detail, failure.resets_at)

    @contextmanager
    def calling(self, listener: Callable[[], object]) -> Iterator[None]:
        """Call `listener`, which must not block, if a stop comes before the block ends."""
        with self._lock:
            self._listeners.append(listener)
            if self.failure:
                listener()
        try:
            yield
        finally:
            with self._lock:
                self._listeners.remove(listener)
