"""A transaction's plain writes and notifications, gathered so that few statements carry them.

They go out as one statement: at the end, or before any statement that names one of their tables. So no
query can tell that they waited. Outside `gathering` each goes out at once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from django.db import connection, models

from workflow.models import direct

CHANNEL = "heyaira"
_TOPICS_AT_ONCE = 100  # Postgres refuses a notification of 8,000 bytes.


class _Batch:
    def __init__(self) -> None:
        self.updates: dict[tuple[type[models.Model], object], direct.Values] = defaultdict(dict)
        self.inserts: dict[type[models.Model], list[direct.Values]] = defaultdict(list)
        self.topics: list[str] = []

    def send(self) -> None:
        statements = [direct.updating(model, pk, values) for (model, pk), values in self.updates.items()]
        statements += [direct.inserting(model, rows) for model, rows in self.inserts.items()]
        if self.topics:
            statements.append(("SELECT pg_notify(%s, %s)", [CHANNEL, " ".join(dict.fromkeys(self.topics))]))
        self._forget()
        if statements:
            *earlier, (last, _) = statements
            steps = ", ".join(f"step_{number} AS ({sql})" for number, (sql, _) in enumerate(earlier))
            parameters = [value for _, values in statements for value in values]
            direct.rows(f"WITH {steps} {last}" if earlier else last, *parameters)

    def send_before(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        waiting = [*self.inserts, *(model for model, _ in self.updates)]
        if sql.startswith("ROLLBACK TO"):  # All from before that savepoint was sent when it was set.
            self._forget()
        elif sql.startswith("SAVEPOINT") or any(model._meta.db_table in sql for model in waiting):
            self.send()
        return execute(sql, *arguments)

    def _forget(self) -> None:
        for gathered in (self.updates, self.inserts, self.topics):
            gathered.clear()


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)


@contextmanager
def gathering() -> Iterator[None]:
    """Just inside a transaction or a savepoint."""
    batch = _Batch()
    outer = _batch.set(batch)
    direct.clock_reading.set(None)
    try:
        with connection.execute_wrapper(batch.send_before):
            yield
        batch.send()
    finally:
        _batch.reset(outer)


def update(instance: models.Model) -> None:
    """Write the fields that have changed, under the caller's lock. After a rollback, read the row anew."""
    if values := direct.changes(instance):
        with _current() as batch:
            batch.updates[type(instance), instance.pk] |= values


def add(*instances: models.Model) -> None:
    """Insert rows whose ids nobody needs. Those of one model are given the same fields."""
    with _current() as batch:
        for instance in instances:
            batch.inserts[type(instance)].append(direct.changes(instance))


def notify(*topics: str) -> None:
    """Wake the web processes' waiters on these topics. Postgres sends it with the commit."""
    with _current() as batch:
        batch.topics += topics
        if len(batch.topics) >= _TOPICS_AT_ONCE:
            batch.send()


def now() -> datetime:
    """The database's clock, which owns every lease and deadline.

    In a transaction it is the reading that came with the last row, and so follows the wait for its lock.
    """
    if not (moment := direct.clock_reading.get()) or not _batch.get():
        moment = direct.rows("SELECT clock_timestamp()")[0][0]
    return moment


@contextmanager
def _current() -> Iterator[_Batch]:
    batch = _batch.get() or _Batch()
    yield batch
    if batch is not _batch.get():
        batch.send()
