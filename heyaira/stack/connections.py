"""Asking Postgres and Redis directly. Slow to import, so a start with embedded servers does without it."""

import os

import psycopg
import redis

from heyaira.stack.errors import StackError

_CONNECT_SECONDS = 10


def ask_database(url: str, query: str) -> int:
    if not url.startswith(("postgres://", "postgresql://")):
        raise StackError("HEYAIRA_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME.")
    # libpq would fill in whatever the URL leaves out from the PG* variables of the user's shell.
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PG")}
    try:
        with psycopg.connect(url, connect_timeout=_CONNECT_SECONDS) as connection:
            return int(connection.execute(query).fetchall()[0][0])
    except psycopg.Error as error:
        raise StackError(f"Cannot use the database: {str(error).splitlines()[0]}") from None
    finally:
        os.environ.update(hidden)


def require_redis(url: str) -> None:
    try:
        options = {"socket_connect_timeout": _CONNECT_SECONDS, "socket_timeout": _CONNECT_SECONDS}
        with redis.Redis.from_url(url, **options) as connection:
            connection.ping()
    except (redis.RedisError, ValueError, TypeError) as error:
        raise StackError(f"Cannot use HEYAIRA_REDIS_URL: {error}") from None
