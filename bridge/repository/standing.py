"""Git commands that answer request after request, where a process for each would cost more than the work."""

import os
import selectors
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from bridge.repository.program import Git, GitFailed, complaint, stoppable
from workflow.protocol import limits

# Git reads its configuration once, and forgets no object that it has parsed.
_LIFETIME_SECONDS = 5

_Process = subprocess.Popen[bytes]


class Standing:
    """Each thread that asks has a process to itself. All end with their input, as when the Bridge dies."""

    def __init__(self, git: Git, *arguments: str | Path) -> None:
        self._git, self._arguments = git, arguments
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._young: set[_Process] = set()

    def ask(self, request: str, ending: str = "\n") -> str:
        """The answer, without its `ending`."""
        with self._lock:
            process = self._idle.pop() if self._idle else None
        try:
            if process and process.poll() is not None:
                _end(process)
                process = None
            process = process or self._start()
            with stoppable(process):
                answer = _exchange(process, os.fsencode(request), os.fsencode(ending))
        except BaseException as error:
            if process:
                _end(process)
            if isinstance(error, OSError):
                raise GitFailed(f"git {self._arguments[0]}: {error}") from error
            raise
        with self._lock:
            if young := process in self._young:
                self._idle.append(process)
        if not young:
            _end(process)
        return os.fsdecode(answer).removesuffix(ending)

    def _start(self) -> _Process:
        process = self._git.start(*self._arguments)
        self._young.add(process)
        retirement = threading.Timer(_LIFETIME_SECONDS, self._retire, [process])
        retirement.daemon = True
        retirement.start()
        return process

    def _retire(self, process: _Process) -> None:
        with self._lock:
            self._young.remove(process)
            if process not in self._idle:
                return
            self._idle.remove(process)
        _end(process)


def _exchange(process: _Process, request: bytes, ending: bytes) -> bytes:
    assert process.stdin and process.stdout and process.stderr
    with suppress(BrokenPipeError):  # Its complaint says why.
        process.stdin.write(request)
        process.stdin.flush()
    answer, errors = bytearray(), bytearray()
    with selectors.PollSelector() as pipes:
        pipes.register(process.stdout, selectors.EVENT_READ, answer)
        pipes.register(process.stderr, selectors.EVENT_READ, errors)
        while not answer.endswith(ending):
            if not pipes.get_map():
                raise OSError(complaint(bytes(errors)) or "it ended without an answer")
            if not (ready := pipes.select(limits.PREPARATION_SECONDS)):
                raise TimeoutError(f"no answer after {limits.PREPARATION_SECONDS} s")
            for pipe, _ in ready:
                if data := os.read(pipe.fd, 64 * limits.KIB):
                    pipe.data.extend(data)
                else:
                    pipes.unregister(pipe.fd)
    return bytes(answer)


def _end(process: _Process) -> None:
    with suppress(BrokenPipeError), process:
        pass
