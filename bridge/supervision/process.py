"""One command, from its start until the last of its processes is gone."""

import os
import selectors
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from io import FileIO

from bridge.supervision import tree
from bridge.supervision.clock import now
from bridge.supervision.keeper import Command, Keeper
from bridge.supervision.stop import Stop
from bridge.supervision.watch import Ending, Watch
from workflow.protocol import limits
from workflow.protocol.events import Failure, how_it_ended

Sink = Callable[[bytes], object]

_READ_BYTES = 64 * limits.KIB
# A wait does not count suspend, so a long one is taken in parts.
_LONGEST_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Exit:
    ending: Ending
    code: int | None
    signal: int | None
    seconds: float
    failure: Failure | None = None
    """Why the Bridge ended it: a stop, an abort or a deadline."""
    started: bool = True
    """False if a stop came first, or if the sandbox or the folder could not be entered."""

    @property
    def succeeded(self) -> bool:
        return self.ending is Ending.EXITED and self.code == 0

    @property
    def timed_out(self) -> bool:
        return self.ending in (Ending.SILENT, Ending.IDLE, Ending.OVERTIME)

    def __str__(self) -> str:
        if not self.started:
            return "could not be started"
        if self.timed_out:
            return f"timed out after {self.seconds:.0f} s"
        return how_it_ended(self.code, self.signal)


def supervise(
    command: Command,
    watch: Watch,
    stop: Stop,
    stdout: Sink,
    stderr: Sink | None = None,
    on_start: Callable[[], object] | None = None,
) -> Exit:
    """Callbacks run in this thread. Without `stderr`, both streams go to `stdout` in the order written."""
    if stop.failure:
        return Exit(Ending.STOPPED, None, None, 0, stop.failure, started=False)
    with ExitStack() as resources:
        run = _Run(resources, command, stdout, stderr, on_start)
        try:
            with stop.calling(run.wake):
                ending = run.follow(watch, stop)
            if ending is not Ending.EXITED:
                run.terminate()
            seconds = now() - run.started_at
        finally:
            run.keeper.end()
        run.drain()
    failure = (ending is Ending.STOPPED and stop.failure) or watch.failure(ending)
    code = run.keeper.code
    killed_by = run.keeper.signal if run.keeper.ended else signal.SIGKILL.value
    return Exit(ending, code, killed_by, seconds, failure, run.keeper.started)


def _pipe(resources: ExitStack) -> tuple[FileIO, FileIO]:
    reader, writer = os.pipe()
    return resources.enter_context(FileIO(reader, "r")), resources.enter_context(FileIO(writer, "w"))


class _Run:
    def __init__(
        self,
        resources: ExitStack,
        command: Command,
        stdout: Sink,
        stderr: Sink | None,
        on_start: Callable[[], object] | None,
    ) -> None:
        self._selector = resources.enter_context(selectors.DefaultSelector())
        self._on_start = on_start
        self._unsent = memoryview(command.stdin)
        self._last_output: float | None = None
        self._alarm, self._waker = _pipe(resources)
        their_stdin, self._stdin = _pipe(resources)
        pipes = [(*_pipe(resources), sink) for sink in (stdout, stderr) if sink]
        self._sinks = {reader: sink for reader, _, sink in pipes}
        for reader in self._sinks:
            self._listen(reader, lambda reader=reader: self._read(reader))
        self._listen(self._alarm, lambda: self._alarm.read(1))
        self._listen(self._stdin, self._feed, selectors.EVENT_WRITE)
        self.started_at = now()
        self.keeper = Keeper(command, their_stdin.fileno(), pipes[0][1].fileno(), pipes[-1][1].fileno())
        self._selector.register(self.keeper.channel, selectors.EVENT_READ, self._hear_keeper)
        for theirs in (their_stdin, *(writer for _, writer, _ in pipes)):
            theirs.close()

    def wake(self) -> None:
        self._waker.write(b"!")

    def follow(self, watch: Watch, stop: Stop) -> Ending:
        while not self.keeper.ended:
            deadline, ending = watch.next_deadline(self.started_at, self._last_output)
            if stop.failure:
                return Ending.STOPPED
            if deadline <= now():
                return ending
            self._serve(min(deadline - now(), _LONGEST_WAIT_SECONDS))
        return Ending.EXITED

    def terminate(self) -> None:
        """TERM, then read on until all have exited or the grace period is over."""
        grace_ends = now() + limits.STOP_GRACE_SECONDS
        told = False
        while now() < grace_ends:
            members = self.keeper.members()
            if self.keeper.ended and not members:
                return
            # A stop can come before the keeper has started the command.
            if members and not told:
                tree.terminate(members)
                told = True
            look_again = now() + tree.RECHECK_SECONDS * (5 if told else 1)
            ended = self.keeper.ended
            while now() < look_again and self.keeper.ended == ended:
                self._serve(look_again - now())

    def drain(self) -> None:
        """Take what the pipes hold, without waiting for an end that an unseen process could put off."""
        for reader in list(self._sinks):
            for _ in range(limits.MIB // _READ_BYTES):
                if not self._read(reader):
                    break

    def _listen(self, end: FileIO, act: Callable[..., object], event: int = selectors.EVENT_READ) -> None:
        os.set_blocking(end.fileno(), False)
        self._selector.register(end, event, act)

    def _serve(self, seconds: float) -> None:
        ready = [key for key, _ in self._selector.select(seconds)]
        # The keeper goes first, so that the start is told before any output.
        for key in sorted(ready, key=lambda key: key.fileobj is not self.keeper.channel):
            key.data()

    def _hear_keeper(self) -> None:
        if not self.keeper.listen():
            self._selector.unregister(self.keeper.channel)
        if self.keeper.started and self._on_start:
            tell, self._on_start = self._on_start, None
            tell()

    def _read(self, reader: FileIO) -> bool:
        data = reader.read(_READ_BYTES)
        if data:
            self._sinks[reader](data)
            self._last_output = now()
        elif data is not None:
            self._selector.unregister(reader)
            del self._sinks[reader]
        return bool(data)

    def _feed(self) -> None:
        with suppress(BrokenPipeError):
            self._unsent = self._unsent[self._stdin.write(self._unsent[:_READ_BYTES]) or 0 :]
            if self._unsent:
                return
        self._selector.unregister(self._stdin)
        self._stdin.close()
