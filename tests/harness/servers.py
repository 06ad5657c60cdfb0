"""This test process's own Postgres and Redis. Django's settings name them; they start on first use."""

import atexit
import secrets
import shutil
import signal
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path

from heyaira.stack.ports import LOOPBACK, free_port
from heyaira.stack.postgres import Postgres
from heyaira.stack.redis import Redis
from tests.harness.waiting import until

FOLDER = Path(tempfile.mkdtemp(prefix="heyaira-tests-"))
atexit.register(shutil.rmtree, FOLDER, ignore_errors=True)

_reserved = {}


def _reserve():
    port = free_port()
    _reserved[port] = socket.create_server((LOOPBACK, port))
    return port


POSTGRES = Postgres(FOLDER / "postgres", _reserve(), secrets.token_hex())
REDIS = Redis(FOLDER / "redis", _reserve(), secrets.token_hex())


@contextmanager
def running(server, **settings):
    server.create()
    if reservation := _reserved.pop(server.port, None):
        reservation.close()
    log = FOLDER / f"{server.port}.log"
    with log.open("wb") as output, server.command(**settings).start(output.fileno()) as process:
        try:
            until(lambda: process.poll() is not None or server.is_ready(process.pid), "the server to start")
            assert process.poll() is None, log.read_text()
            yield server
        finally:
            process.send_signal(signal.SIGINT)
