"""Git commands that answer request after request, where a process for each would cost more than the work."""

import os
import selectors
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from bridge.repository.program import Git, GitFailed, complaint, stoppable
from workflow.protocol import limits

_LIFETIME_SECONDS = 60  # Git forgets no object that it has parsed.

_Process = subprocess.Popen[bytes]


class Standing:
    """Each thread that asks has a process to itself. All end with their input, as when the Bridge dies."""

    def __init__(self, git: Git, edition: Callable[[], object], *arguments: str) -> None:
        """A process is asked again only while `edition` is what it was at its start."""
        self._git, self._edition, self._arguments = git, edition, arguments
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._editions: dict[_Process, object] = {}

    def ask(self, request: str, ending: str = "\n") -> str:
        """The answer, without its `ending`."""
        try:
            with self._borrowed() as process, stoppable(process):
                answer = _exchange(process, os.fsencode(request), os.fsencode(ending))
        except OSError as error:
            raise GitFailed(f"git {self._arguments[0]}: {error}") from error
        return os.fsdecode(answer).removesuffix(ending)

    @contextmanager
    def _borrowed(self) -> Iterator[_Process]:
        edition = self._edition()
        with self._lock:
            process = self._idle.pop() if self._idle else None
        if process and (process.poll() is not None or self._editions.get(process) != edition):
            _end(process)
            process = None
        process, reusable = process or self._start(edition), False
        try:
            yield process
            with self._lock:
                if reusable := process in self._editions:
                    self._idle.append(process)
        finally:
            if not reusable:
                _end(process)

    def _start(self, edition: object) -> _Process:
        process = self._git.start(*self._arguments)
        self._editions[process] = edition
        retirement = threading.Timer(_LIFETIME_SECONDS, self._retire, [process])
        retirement.daemon = True
        try:
            retirement.start()
        except RuntimeError:  # No thread is to be had, so it answers just this once.
            del self._editions[process]
        return process

    def _retire(self, process: _Process) -> None:
        with self._lock:
            del self._editions[process]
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
