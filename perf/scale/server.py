"""A real `heyaira up` with its defaults: its three doors, and a look at its Postgres and Redis."""

import tempfile
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from statistics import quantiles

import psycopg

from heyaira.stack.launch import Launch, Settings
from heyaira.stack.pids import PROCESSES
from perf.speed.usage import cpu_seconds
from tests.harness.stack import Stack


class Server(Stack):
    @cached_property
    def launch(self):
        return Launch(self.home, Settings.last(self.home))

    @cached_property
    def database(self):
        return psycopg.connect(self.launch.database_url, autocommit=True)

    def sql(self, query, *parameters):
        cursor = self.database.execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []

    @cached_property
    def bearer(self):
        return {"Authorization": f"Bearer {self.token}"}

    @cached_property
    def cookie(self):
        return self.log_in(self.token)

    def log_in(self, token):
        link = self.request("POST", "login-links", token=token).json()["url"]
        reply = self.http.request("GET", link, redirect=False)
        return {"Cookie": "; ".join(each.partition(";")[0] for each in reply.headers.getlist("Set-Cookie"))}

    def page(self, path):
        reply = self.http.request("GET", self.url + path, headers=self.cookie, redirect=False)
        assert reply.status == 200, f"{path} answered {reply.status}"
        return reply.data

    def tool(self, name, **arguments):
        """The bare call, as for REST: a client library's own time is no part of the server's."""
        accepts = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
        call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        body = {"jsonrpc": "2.0", "id": 1, **call}
        reply = self.http.request("POST", f"{self.url}/mcp", headers=self.bearer | accepts, json=body)
        return reply.json()["result"]["structuredContent"]

    def cpu(self):
        """Seconds so far, of each process with its children."""
        return {name: cpu_seconds({name: self.pid(name)}).total() for name in PROCESSES}


@contextmanager
def running(**options):
    with tempfile.TemporaryDirectory(prefix="heyaira-scale-") as folder:
        server = Server(Path(folder).resolve(), **options)
        try:
            yield server.up()
        finally:
            server.down()


def milliseconds(call):
    began = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - began)


def p95(values):
    return quantiles(values, n=20, method="inclusive")[-1]
