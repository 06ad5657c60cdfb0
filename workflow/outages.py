"""Telling a database that is away, which waiting mends, from a statement that it will always refuse."""

import psycopg
from django.db import OperationalError

from workflow.protocol.errors import Unavailable

# Connection lost, read-only in a failover, we stalled, out of resources, lock timeout, shut down, I/O.
_PASSING = ("08", "25006", "25P03", "53", "55P03", "57", "58")


def is_outage(error: BaseException) -> bool:
    if isinstance(cause := error.__cause__, psycopg.Error) and cause.sqlstate:
        return cause.sqlstate.startswith(_PASSING)
    return isinstance(error, OperationalError)  # Postgres said nothing at all.


def database_away() -> Unavailable:
    return Unavailable("The server cannot reach its database just now. Try again in a moment.")
