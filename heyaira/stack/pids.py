"""Which of a home's processes run.

A process holds a lock on its pid file for as long as it lives. So a file left by a crash, a reboot or a
copy of the home names nobody, and its number is never signalled.
"""

import fcntl
import os
import signal
import subprocess
import time
from contextlib import suppress

from heyaira.home import Home
from heyaira.stack.command import Command
from workflow.protocol import limits

PROCESSES = ("postgres", "redis", "web", "worker", "bridge")
SUPERVISOR = "supervisor"
GLANCE_SECONDS = 0.01

# The Bridge needs the server to report what it interrupts, and the server needs its database.
_STOP_ORDER = (("bridge",), ("web", "worker"), ("postgres", "redis"))


class PidFile:
    def __init__(self, home: Home, name: str) -> None:
        self.name = name
        self.path = home.stack / f"{name}.pid"

    def start(self, command: Command, output: int) -> subprocess.Popen[bytes]:
        self.path.unlink(missing_ok=True)
        with self.path.open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            process = command.start(output, file.fileno())
            with suppress(OSError):  # A full disk must not leave a process that nobody watches.
                os.write(file.fileno(), b"%d\n" % process.pid)
        return process

    def pid(self) -> int | None:
        with suppress(FileNotFoundError), self.path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0) or None
        return None

    def last(self) -> str:
        """Differs for each start, whether or not that process still lives."""
        with suppress(FileNotFoundError):
            return self.path.read_text()
        return ""

    def send(self, number: signal.Signals) -> None:
        if pid := self.pid():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def await_end(self) -> None:
        with suppress(FileNotFoundError), self.path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH)

    def ends_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.pid() and time.monotonic() < deadline:
            time.sleep(GLANCE_SECONDS)
        return not self.pid()


def running(home: Home) -> dict[str, int | None]:
    return {name: PidFile(home, name).pid() for name in PROCESSES}


def end_processes(home: Home) -> None:
    for names in _STOP_ORDER:
        files = [PidFile(home, name) for name in names]
        for file in files:
            # On TERM, Postgres would wait for its clients to leave.
            file.send(signal.SIGINT if file.name == "postgres" else signal.SIGTERM)
            file.send(signal.SIGCONT)
        for file in files:
            if not file.ends_within(limits.STACK_STOP_SECONDS):
                file.send(signal.SIGKILL)
                file.ends_within(limits.STACK_STOP_SECONDS)
