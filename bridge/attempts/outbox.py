"""An attempt's outbox: its assignment and events, one JSON line each, on disk before they are sent.

Appending only writes, so an attempt never waits for the disk or the server. Whoever sends calls `sync` first,
and one flush then covers a whole batch. On a full disk the lines wait in memory and are still sent: the
operator must hear why the attempt ended.
"""

import os
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from bridge.home import sync
from workflow.protocol import limits
from workflow.protocol.events import AgentExited, Ended, Event, EventBody
from workflow.protocol.node import Assignment
from workflow.protocol.schema import Schema
from workflow.protocol.text import Sha

SUFFIX = ".jsonl"


class WorkBegins(Schema):
    """For the node alone: from here on the checkout may hold an agent's work."""

    start: Sha


class Outbox:
    def __init__(self, folder: Path, assignment: Assignment) -> None:
        self.path = folder / f"{assignment.attempt}{SUFFIX}"
        self.assignment = assignment
        self.began: WorkBegins | None = None
        self.agent_exited = False
        self.ended: Ended | None = None
        self._sequence = 0
        self._unsent: deque[str] = deque()
        self._unwritten = bytearray()
        self._written = 0
        self._synced = 0
        self._changed = threading.Condition()
        self._syncing = threading.Lock()

    @classmethod
    def begin(cls, folder: Path, assignment: Assignment) -> Self:
        outbox = cls(folder, assignment)
        outbox._write(assignment.model_dump_json())
        return outbox

    @classmethod
    def reopen(cls, path: Path) -> Self | None:
        """All that a dead Bridge wrote whole. None if it died before the assignment was down."""
        first, *rest = path.read_bytes().split(b"\n")
        try:
            outbox = cls(path.parent, Assignment.model_validate_json(first))
        except ValidationError:
            return None
        if not rest:
            return None
        outbox._written = len(first) + 1
        entries: TypeAdapter[Event | WorkBegins] = TypeAdapter(Event | WorkBegins)
        for line in rest[:-1]:
            try:
                outbox._take(entries.validate_json(line), line.decode())
            except ValidationError:
                break  # Torn by a power cut: never flushed, so never sent.
            outbox._written += len(line) + 1
        os.truncate(path, outbox._written)
        return outbox

    def append(self, body: EventBody) -> None:
        with self._changed:
            if self.ended is None:
                self._add(Event(sequence=self._sequence + 1, body=body))
                if self.ended or len(self._unsent) == 1:  # Nobody waits for any other.
                    self._changed.notify_all()

    def begin_work(self, start: str) -> None:
        with self._changed:
            self._add(WorkBegins(start=start))

    def sync(self) -> None:
        """Make all that was appended outlast a power cut. Raises `OSError` if the disk will not have it."""
        with self._syncing:
            with self._changed:
                self._flush()
                written = self._written
            if written > self._synced:
                for path in (self.path,) if self._synced else (self.path, self.path.parent):
                    sync(path)
                self._synced = written

    def next_batch(self, gather_seconds: float = 0) -> list[str]:
        """The oldest unsent events, as JSON. Waits for some; empty once the last has been sent.

        Others may join them for `gather_seconds`. The last event, on which the task waits, never does.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._unsent or self.ended)
            self._changed.wait_for(lambda: self.ended, gather_seconds)
            batch: list[str] = []
            size = 0
            for line in self._unsent:
                size += len(line)
                if batch and (size > limits.EVENT_BATCH_BYTES or len(batch) == limits.ITEMS_PER_LIST):
                    break
                batch.append(line)
            return batch

    def sent(self, count: int) -> None:
        with self._changed:
            for _ in range(count):
                self._unsent.popleft()

    def wait_for_end(self) -> Ended:
        with self._changed:
            while self.ended is None:
                self._changed.wait()
            return self.ended

    def _add(self, entry: Event | WorkBegins) -> None:
        line = entry.model_dump_json()
        self._write(line)
        self._take(entry, line)

    def _take(self, entry: Event | WorkBegins, line: str) -> None:
        if isinstance(entry, WorkBegins):
            self.began = entry
            return
        self._sequence = entry.sequence
        self._unsent.append(line)
        self.agent_exited |= isinstance(entry.body, AgentExited)
        if isinstance(entry.body, Ended):
            self.ended = entry.body

    def _write(self, line: str) -> None:
        self._unwritten += f"{line}\n".encode()
        with suppress(OSError):  # `sync` tries again, and raises.
            self._flush()

    def _flush(self) -> None:
        while self._unwritten:
            descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                count = os.write(descriptor, self._unwritten)
            finally:
                os.close(descriptor)
            self._written += count
            del self._unwritten[:count]
