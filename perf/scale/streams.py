"""From the moment before an event is sent until its last reader has it, with many streams open."""

import json
import os
import select
import socket
import time
from contextlib import ExitStack, closing
from http.client import HTTPResponse
from statistics import median
from urllib.parse import urlsplit

import psutil

from perf.scale.node import SimulatedNode
from perf.scale.server import p95, running
from perf.table import print_table, verdict

TARGET_MS, SAMPLES = 100, 20
_PATIENCE_SECONDS = 60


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

    def __init__(self, server, task):
        [(self.last,)] = server.sql("SELECT history_length FROM workflow_task WHERE id = %s", task)
        headers = server.bearer | {"Last-Event-ID": self.last}
        super().__init__(server, f"/api/v1/tasks/{task}/stream", headers)

    def hear(self, word):
        self.last += 1
        super().hear(f'"sequence":{self.last},')


class LogFollower(Stream):
    """The long polls of `heyaira logs --follow`."""

    def __init__(self, server, task):
        self.path = f"/api/v1/tasks/{task}/log?wait=50&limit=500&cursor="
        self.cursor = server.get(f"tasks/{task}/log", limit=500)["next"]
        super().__init__(server, f"{self.path}{self.cursor}", server.bearer)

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
    def __init__(self, server, task):
        self.process = server.spawn("logs", task, "--follow")

    def hear(self, word):
        _read_until(self.process.stdout.fileno(), word)

    def carry_on(self):
        pass

    def close(self):
        self.process.kill()
        self.process.communicate()


def measure(count):
    with running(lease_seconds=3600) as server:  # Nothing renews the leases.
        node = SimulatedNode(server, "simulated", slots=count)
        runs = [node.start() for _ in range(count)]
        watched = runs[-1]
        one, each = [watched.task] * count, [run.task for run in reversed(runs)]

        def log(word):
            watched.log(f"{word}\n")

        def rename(word):
            assert server.request("PATCH", f"tasks/{watched.task}", json={"title": word}).status == 200

        def page(task):
            return Stream(server, f"/live/task?id={task}", server.cookie)

        def history(task):
            return HistoryStream(server, task)

        def follower(task):
            return LogFollower(server, task)

        def real_among_followers(task):
            return RealCommand(server, task) if task == watched.task else follower(task)

        cases = {
            "The home page": (lambda _: Stream(server, "/live/board", server.cookie), one, rename),
            "Task pages, a task each": (page, each, log),
            "Task pages, all on one task": (page, one, log),
            "`logs --follow`, a task each": (real_among_followers, each, log),
            "Its long polls, all on one task": (follower, one, log),
            "REST streams, all on one task": (history, one, rename),
        }
        rows = []
        for number, (name, (connect, tasks, cause)) in enumerate(cases.items()):
            with ExitStack() as opened:
                readers = [opened.enter_context(closing(connect(task))) for task in tasks]
                waits = _waits(server, readers[: tasks.count(watched.task)], cause, number)
            rows.append((name, median(waits), p95(waits), verdict(p95(waits) < TARGET_MS)))
    title = f"An event to its last reader, {count} streams open, in ms. Target: under {TARGET_MS}"
    print_table(title, ("Readers", "Median", "p95", "Target"), rows)


def _waits(server, readers, cause, case):
    waits = []
    for number in range(SAMPLES + 1):
        _until_quiet(server)
        word = f"Event {case}-{number}"
        began = time.perf_counter()
        cause(word)
        for reader in readers:
            reader.hear(word)
        waits.append(1000 * (time.perf_counter() - began))
        for reader in readers:
            reader.carry_on()
    return waits[1:]  # The first may find a reader that is still starting.


def _until_quiet(server):
    """Events are timed one by one: the web process has finished with the one before."""
    before, web = None, psutil.Process(server.pid("web"))
    while before != (before := web.cpu_times()):
        time.sleep(0.06)


def _read_until(descriptor, word):
    heard, ready = b"", select.poll()
    ready.register(descriptor, select.POLLIN)
    deadline = time.monotonic() + _PATIENCE_SECONDS  # Keep-alive comments would outlast any poll.
    while word.encode() not in heard:
        assert time.monotonic() < deadline, f"'{word}' never came."
        assert ready.poll(1000 * _PATIENCE_SECONDS), f"'{word}' never came."
        heard += (data := os.read(descriptor, 1 << 20))
        assert data, f"The stream ended: {heard[-300:]!r}"
