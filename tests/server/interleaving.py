"""One transaction is held open until another waits for it."""

import time
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction


def _on_own_connection(call):
    try:
        return call()
    finally:
        connection.close()


def _someone_waits_for_us():
    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.rowcount > 0


def interleave(first, other, then=lambda: None):
    """`first` and `then` share a transaction; `other` runs between them as far as it can. Its result."""
    with ThreadPoolExecutor(1) as thread:
        with transaction.atomic():
            first()
            future = thread.submit(_on_own_connection, other)
            while not (future.done() or _someone_waits_for_us()):
                time.sleep(0.01)
            then()
        return future.result()
