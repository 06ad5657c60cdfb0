"""All that the server tells Redis goes through one thread, so that a hung Redis holds up no caller.

Whatever fails, or finds the line full, is dropped: sweeps and heartbeats make up for it.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Full, Queue
from typing import NoReturn

from django.db import transaction

from workflow.protocol import limits

logger = logging.getLogger(__name__)

_line: Queue[Callable[[], object]] = Queue(limits.UNSENT_BELLS)
_started = threading.Lock()


def after_commit(call: Callable[[], object]) -> None:
    """`call` must not use the database."""
    transaction.on_commit(partial(_join, call))


def is_idle() -> bool:
    return _line.empty()


def _join(call: Callable[[], object]) -> None:
    if _started.acquire(blocking=False):
        threading.Thread(target=_serve, name="redis", daemon=True).start()
    with suppress(Full):
        _line.put_nowait(call)


def _serve() -> NoReturn:
    while True:
        call = _line.get()
        try:
            call()
        except Exception as error:
            logger.warning("Redis did not take a message, which costs only time: %r", error)
