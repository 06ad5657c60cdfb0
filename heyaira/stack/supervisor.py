"""The process that keeps the others running: `python -m heyaira.stack.supervisor HOME LISTENER`.

It sleeps until a child ends. Ready-made supervisors act on a one-second tick, which every start, stop
and restart would wait for.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from logging.handlers import RotatingFileHandler
from pathlib import Path

from heyaira.home import Home
from heyaira.stack.command import Command
from heyaira.stack.launch import Launch, Settings
from heyaira.stack.pids import PidFile, end_processes
from workflow.protocol import limits

_FIRST_PAUSE_SECONDS = 0.05


class Supervisor:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def run(self, listener: int) -> None:
        """The listening socket stays open here, so a request waits out a restart of the web process."""
        signals, wakeup = os.pipe()  # A signal may land on any thread; a pipe wakes this one.
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        for process in self._launch.commands(listener).items():
            threading.Thread(target=self._keep_running, args=process, daemon=True).start()
        os.read(signals, 1)
        self._stopping.set()
        with self._starting:
            os.close(listener)
            end_processes(self._launch.home)
            for child in self._children.values():  # Those whose pid files were deleted.
                child.terminate()

    def _keep_running(self, name: str, command: Command) -> None:
        pid_file = PidFile(self._launch.home, name)
        output = _log_pipe(self._launch.home.log(name))
        pause = _FIRST_PAUSE_SECONDS
        while self._launch.home.stack.exists():
            began = time.monotonic()
            ending = self._run_once(pid_file, command, output)
            if time.monotonic() - began > limits.STACK_RESTART_SECONDS:
                pause = _FIRST_PAUSE_SECONDS
            if self._stopping.wait(pause):
                return
            os.write(output, f"supervisor: {name} {ending}; starting it again\n".encode(errors="replace"))
            pause = min(2 * pause, limits.STACK_RESTART_SECONDS)
        signal.raise_signal(signal.SIGTERM)  # The home was deleted.

    def _run_once(self, pid_file: PidFile, command: Command, output: int) -> str:
        try:
            if pid_file.name == "postgres":
                # A killed Postgres leaves backends, which share its lock and must be gone first.
                if not pid_file.ends_within(limits.STACK_STOP_SECONDS):
                    return "still has backends"
                self._launch.postgres.pid_file.unlink(missing_ok=True)
            self._launch.ready_file(pid_file.name).unlink(missing_ok=True)
            with self._starting:
                if self._stopping.is_set():
                    return "was not needed"
                process = self._children[pid_file.name] = pid_file.start(command, output)
        except OSError as error:
            return f"could not start ({error})"
        return f"ended with code {process.wait()}"


def _log_pipe(path: Path) -> int:
    reading, writing = os.pipe()
    log = RotatingFileHandler(path, maxBytes=limits.STACK_LOG_BYTES, backupCount=1, encoding="utf-8")

    def copy() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                log.handle(logging.makeLogRecord({"msg": line.rstrip("\n")}))

    threading.Thread(target=copy, daemon=True).start()
    return writing


if __name__ == "__main__":
    logging.raiseExceptions = False  # A full disk costs log lines and nothing else.
    home = Home(Path(sys.argv[1]))
    if settings := Settings.last(home):
        Supervisor(Launch(home, settings)).run(listener=int(sys.argv[2]))
