"""Waiting in a web process without holding a thread: one LISTEN connection wakes every waiter.

Topics: `task:ID` (a history entry), `rest:ID` (one with the task at rest), `log:ID` (output, or rest),
`project:ID` (a history entry of any of its tasks), `node:ID` (something is owed) and `nodes`.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import psycopg
from django.db import DatabaseError, connection, connections
from starlette.concurrency import run_in_threadpool

from workflow.models.batch import CHANNEL
from workflow.outages import database_away, is_outage

logger = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")
A = TypeVar("A")

_waiters: dict[str, set[asyncio.Event]] = defaultdict(set)
_about_to_run: dict[Hashable, tuple[set[Any], asyncio.Task[Any]]] = {}
_turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run code that uses the ORM, and give its connection back to the pool."""

    def call() -> T:
        try:
            return function(*args, **kwargs)
        except DatabaseError as error:
            if is_outage(error):
                raise database_away() from error
            raise
        finally:
            connection.close()

    return await run_in_threadpool(call)


async def shared(key: Hashable, read: Callable[[], T]) -> T:
    """One `in_thread(read)` for all who ask with this key at one moment, as after a notification."""
    return await shared_among(key, None, lambda _: read())


async def shared_among(key: Hashable, asker: A, read: Callable[[set[A]], T]) -> T:
    """As `shared`, for a read that must know who all have asked.

    Nobody joins a read that has begun, so nobody gets an answer that is older than their question.
    Those who ask meanwhile gather for the next one.
    """

    async def run() -> T:
        async with _turns.setdefault(key, asyncio.Lock()):
            return await in_thread(read, _about_to_run.pop(key)[0])

    if key not in _about_to_run:
        _about_to_run[key] = set(), asyncio.create_task(run())
    askers, running = _about_to_run[key]
    askers.add(asker)
    result: T = await asyncio.shield(running)
    return result


@contextmanager
def subscription(*topics: str) -> Iterator[asyncio.Event]:
    """An event that is set at each notification. Subscribe first, then read, and nothing is missed."""
    woken = asyncio.Event()
    for topic in topics:
        _waiters[topic].add(woken)
    try:
        yield woken
    finally:
        for topic in topics:
            _waiters[topic].discard(woken)
            if not _waiters[topic]:
                del _waiters[topic]


async def read_until(
    read: Callable[[], Awaitable[T]],
    enough: Callable[[T], bool],
    topic: str,
    seconds: float,
    too_early: Callable[[], bool] | None = None,
) -> T:
    """Read again at each notification until there is enough, or once more when the time is up.

    `too_early` is a cheaper look that can spare the first read.
    """
    loop = asyncio.get_running_loop()
    deadline = loop.time() + seconds

    async def sleep() -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(woken.wait(), deadline - loop.time() + 0.002)
        woken.clear()

    with subscription(topic) as woken:
        early = await in_thread(too_early) if too_early else False
        if early:
            await sleep()
        while not enough(result := await read()) and loop.time() < deadline:
            await sleep()
    return result


@asynccontextmanager
async def listening() -> AsyncIterator[None]:
    listener = asyncio.create_task(_listen())
    try:
        yield
    finally:
        listener.cancel()


async def _listen() -> None:
    parameters = connections["default"].get_connection_params()
    parameters = {key: value for key, value in parameters.items() if key not in ("cursor_factory", "context")}
    while True:
        try:
            async with await psycopg.AsyncConnection.connect(**parameters, autocommit=True) as database:
                await database.execute(f"LISTEN {CHANNEL}")
                _wake(list(_waiters))  # Anything may have happened while nobody listened.
                await _pass_on_notifications(database)
        except psycopg.Error as error:
            logger.warning("Not listening to Postgres: %s", error)
            await asyncio.sleep(0.5)


async def _pass_on_notifications(database: psycopg.AsyncConnection[Any]) -> None:
    """Sleeps on the socket itself, because psycopg's own wait wakes ten times a second."""
    loop, descriptor, readable = asyncio.get_running_loop(), database.fileno(), asyncio.Event()
    loop.add_reader(descriptor, readable.set)
    try:
        while await readable.wait():
            readable.clear()
            database.pgconn.consume_input()
            while heard := database.pgconn.notifies():
                _wake(heard.extra.decode().split())
    finally:
        loop.remove_reader(descriptor)


def _wake(topics: list[str]) -> None:
    for topic in topics:
        for woken in _waiters.get(topic, ()):
            woken.set()
