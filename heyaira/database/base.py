"""Django's Postgres backend, for a server in which Postgres, or any process that uses it, may die."""

import select
import time
from datetime import UTC, datetime
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base
from psycopg.abc import Buffer
from psycopg.adapt import Loader

from workflow.protocol import limits

_TRUSTED_SECONDS = 10
_last_lent: WeakKeyDictionary[psycopg.Connection[Any], float] = WeakKeyDictionary()


class _MomentLoader(Loader):
    """Django's own parses in Python, which took a sixth of a list's time."""

    timezone = UTC  # Django looks for this, and keeps each session in UTC.

    def load(self, data: Buffer) -> datetime:
        return datetime.fromisoformat(bytes(data).decode())


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """After a restart all idle connections are dead, and the pool's own check pauses after each."""
        connection = super().get_new_connection(conn_params)
        if self.pool and _in_doubt(connection):
            try:
                self.pool.check_connection(connection)
            except psycopg.OperationalError:
                self.pool.putconn(connection)
                self.pool.check()
                return super().get_new_connection(conn_params)
        return connection

    def _configure_connection(self, connection: Any) -> bool:
        """Once for each new connection. A process that hangs, or loses its machine, closes none of them."""
        seconds = limits.STALLED_TRANSACTION_SECONDS
        connection.execute(f"SET idle_in_transaction_session_timeout = '{seconds}s'")
        connection.adapters.register_loader("timestamptz", _MomentLoader)
        super()._configure_connection(connection)  # type: ignore[misc]
        return True


def _in_doubt(connection: psycopg.Connection[Any]) -> bool:
    """Postgres says so when it ends a connection. One that lay idle may have been cut without a word."""
    lent_before, _last_lent[connection] = _last_lent.get(connection), time.monotonic()
    if lent_before is None or time.monotonic() > lent_before + _TRUSTED_SECONDS:
        return True
    said = select.poll()
    said.register(connection.fileno(), select.POLLIN)
    return bool(said.poll(0))
