"""From the moment before an event is sent until its last reader has it, with many streams open.

Every reader is another user, with a token and a session of their own.
"""

import json
import os
import select
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPResponse
from statistics import median
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from perf.scale.node import SimulatedNode
from perf.scale.server import p95, running
from perf.table import print_table, verdict
from workflow.credentials import API_TOKEN, new_secret

TARGET_MS, SAMPLES = 100, 20
_PATIENCE_SECONDS = 60
# In SQL, because hashing hundreds of passwords would take longer than the measurement.
_ADD_READER = """
WITH reader AS (
    INSERT INTO auth_user (username, password, first_name, last_name, email, date_joined,
                           is_active, is_staff, is_superuser)
    VALUES (%s, '!', '', '', '', now(), true, false, false) RETURNING id
), member AS (
    INSERT INTO workflow_membership (user_id, project_id, role)
    SELECT reader.id, project.id, 'operator' FROM reader, workflow_project project
) INSERT INTO workflow_apitoken (user_id, name, secret_hash, role, created_at)
SELECT id, 'reading', %s, 'owner', now() FROM reader
"""


class Reader:
    def __init__(self, server, name):
        token, secret_hash = new_secret(API_TOKEN)
        server.sql(_ADD_READER, name, secret_hash)
        self.server, self.cookie = server, server.log_in(token)
        self.bearer = {"Authorization": f"Bearer {token}"}


class Stream:
    """A bare socket: hundreds of client libraries in one process would be slower than the server."""

    def __init__(self, server, path, headers):
        self.socket = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), _PATIENCE_SECONDS)
        self.headers = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.ask(path)

    def ask(self, path):
        self.socket.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{self.headers}\r\n".encode())

    def hear(self, word):
        _read_until(self.socket.fileno(), word)

    def carry_on(self):
        pass

    def close(self):
        self.socket.close()


class HistoryStream(Stream):
    """An entry does not quote the new title, so it is known by its number."""

    def __init__(self, reader, task):
        [(self.last,)] = reader.server.sql("SELECT history_length FROM workflow_task WHERE id = %s", task)
        headers = reader.bearer | {"Last-Event-ID": self.last}
        super().__init__(reader.server, f"/api/v1/tasks/{task}/stream", headers)

    def hear(self, word):
        self.last += 1
        super().hear(f'"sequence":{self.last},')


class LogFollower(Stream):
    """The long polls of `heyaira logs --follow`."""

    def __init__(self, reader, task):
        self.path = f"/api/v1/tasks/{task}/log?wait=50&limit=500&cursor="
        self.cursor = reader.server.get(f"tasks/{task}/log", limit=500)["next"]
        super().__init__(reader.server, f"{self.path}{self.cursor}", reader.bearer)

    def hear(self, word):
        while True:
            reply = HTTPResponse(self.socket)
            reply.begin()
            self.cursor = json.loads(body := reply.read())["next"]
            if word.encode() in body:
                return
            self.carry_on()

    def carry_on(self):
        self.ask(f"{self.path}{self.cursor}")


class RealCommand:
    def __init__(self, reader, task):
        self.process = reader.server.spawn("logs", task, "--follow")

    def hear(self, word):
        _read_until(self.process.stdout.fileno(), word)

    def carry_on(self):
        pass

    def close(self):
        self.process.kill()
        self.process.communicate()


def _home(reader, task):
    return Stream(reader.server, "/live/board", reader.cookie)


def _page(reader, task):
    return Stream(reader.server, f"/live/task?id={task}", reader.cookie)


def _log(server, run, word):
    run.log(f"{word}\n")


def _rename(server, run, word):
    assert server.request("PATCH", f"tasks/{run.task}", json={"title": word}).status == 200


class Case(NamedTuple):
    title: str
    cause: Callable
    watcher: Callable
    """Opens a stream on the task that has the events."""
    bystander: Callable | None = None
    """With this there is one watcher, and each other reader has another task."""


CASES = {
    "home": Case("The home page", _rename, _home),
    "pages": Case("Task pages, a task each", _log, _page, _page),
    "page": Case("Task pages, all on one task", _log, _page),
    "follow": Case("`logs --follow`, a task each", _log, RealCommand, LogFollower),
    "polls": Case("Its long polls, all on one task", _log, LogFollower),
    "rest": Case("REST streams, all on one task", _rename, HistoryStream),
}


def measure(count, names=()):
    with running(lease_seconds=3600) as server:  # Nothing renews the leases.
        node = SimulatedNode(server, "simulated", slots=count)
        *others, watched = [node.start() for _ in range(count)]
        readers = [Reader(server, f"reader-{number}") for number in range(count)]
        rows = []
        for name in names or CASES:
            case = CASES[name]
            with ExitStack() as opened:
                for reader, run in zip(readers[1:], others, strict=True) if case.bystander else ():
                    opened.enter_context(closing(case.bystander(reader, run.task)))
                watchers = [
                    opened.enter_context(closing(case.watcher(reader, watched.task)))
                    for reader in (readers[:1] if case.bystander else readers)
                ]
                waits, cpu = _waits(server, watchers, partial(case.cause, server, watched), name)
            rows.append((case.title, median(waits), p95(waits), verdict(p95(waits) < TARGET_MS), cpu))
    title = f"An event to its last reader, {count} streams open, in ms. Target: under {TARGET_MS}"
    print_table(title, ("Readers", "Median", "p95", "Target", "Web CPU for one event"), rows)


def _waits(server, readers, cause, case):
    """Each event's time to its last reader, and the CPU that one costs with the polls that it renews."""
    web, waits, spent = psutil.Process(server.pid("web")), [], []
    for number in range(SAMPLES + 1):
        spent.append(_cpu_once_quiet(web))
        word = f"Event {case}-{number}."
        began = time.perf_counter()
        cause(word)
        for reader in readers:
            reader.hear(word)
        waits.append(1000 * (time.perf_counter() - began))
        for reader in readers:
            reader.carry_on()
    # The first may find a reader that is still starting.
    return waits[1:], 1000 * (_cpu_once_quiet(web) - spent[1]) / SAMPLES


def _cpu_once_quiet(web):
    """Events are timed one by one: the web process has finished with the one before."""
    before = None
    while before != (before := web.cpu_times()):
        time.sleep(0.06)
    return before.user + before.system


def _read_until(descriptor, word):
    heard, ready = b"", select.poll()
    ready.register(descriptor, select.POLLIN)
    deadline = time.monotonic() + _PATIENCE_SECONDS  # Keep-alive comments would outlast any poll.
    while word.encode() not in heard:
        assert time.monotonic() < deadline, f"'{word}' never came."
        assert ready.poll(1000 * _PATIENCE_SECONDS), f"'{word}' never came."
        heard += (data := os.read(descriptor, 1 << 20))
        assert data, f"The stream ended: {heard[-300:]!r}"
