"""An attempt's log: masked, whole on disk up to a cap, and sent to the server as head and tail."""

import codecs
import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self
from urllib.parse import quote

from bridge.supervision.clock import now
from bridge.supervision.masking import Secrets
from workflow.protocol import limits
from workflow.protocol.events import Log
from workflow.protocol.text import clip

# Each event costs a durable write, so a chatty program's lines travel together.
_GATHER_SECONDS = 0.05


class AttemptLog:
    def __init__(self, folder: Path, emit: Callable[[Log], object], secrets: Secrets | None = None) -> None:
        """`emit` may be called from another thread, but never after its stream was closed."""
        self.folder, self.emit = folder, emit
        self.secrets = secrets or Secrets()
        self.files: list[Path] = []

    def note(self, line: str) -> None:
        """One line of the Bridge's own progress."""
        self.emit(Log(stream="bridge", text=self.mask(line) + "\n"))

    def mask(self, text: str) -> str:
        return self.secrets.mask(text)

    def stream(self, name: str) -> "Stream":
        self.folder.mkdir(parents=True, exist_ok=True)
        self.files.append(self.folder / f"{len(self.files) + 1:02}-{quote(name, safe='@')[:150]}.log")
        return Stream(name, self.files[-1], self)


class Stream:
    """One program's output. `path`, `digest` and `excerpt` are final once it is closed."""

    def __init__(self, name: str, path: Path, log: AttemptLog) -> None:
        self.name, self.path, self._log = name, path, log
        self.size = 0
        self._file: BinaryIO = path.open("wb")
        self._hash = hashlib.sha256()
        self._held = self._first = b""
        self._tail = bytearray()
        self._unsent = bytearray()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._sent_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def digest(self) -> str:
        return "sha256:" + self._hash.hexdigest()

    def excerpt(self, limit: int = limits.FEEDBACK_BYTES // 2) -> str:
        """For feedback: a little of the start and more of the end, where failures are summed up."""
        head = self._first[: limit // 4]
        data = head + self._end_after(len(head), limit - len(head) - 64)
        return clip(data.decode(errors="replace"), limit)

    def write(self, data: bytes | str) -> None:
        with self._lock:
            raw = data.encode(errors="replace") if isinstance(data, str) else data
            shown, self._held = self._log.secrets.mask_part(self._held + raw)
            self._take(shown)
            if len(self._unsent) >= limits.LOG_CHUNK_BYTES or now() - self._sent_at >= _GATHER_SECONDS:
                self._send()
            elif self._unsent and not self._timer:
                self._timer = threading.Timer(_GATHER_SECONDS, self._send_gathered)
                self._timer.start()

    def close(self) -> None:
        with self._lock, self._file:
            if self._timer:
                self._timer.cancel()
            self._take(self._log.secrets.mask_bytes(self._held))
            self._keep(self._end_after(limits.LOG_KEPT_BYTES, limits.LOG_TAIL_BYTES))
            self._unsent += self._end_after(limits.LOG_HEAD_BYTES, limits.LOG_TAIL_BYTES)
            self._send(final=True)

    def _take(self, data: bytes) -> None:
        self._keep(data[: max(limits.LOG_KEPT_BYTES - self.size, 0)])
        self._unsent += data[: max(limits.LOG_HEAD_BYTES - self.size, 0)]
        self._first += data[: max(limits.FEEDBACK_BYTES - self.size, 0)]
        self._tail += data
        del self._tail[: -limits.LOG_TAIL_BYTES]
        self.size += len(data)

    def _keep(self, data: bytes) -> None:
        self._file.write(data)
        self._hash.update(data)

    def _end_after(self, head: int, most: int) -> bytes:
        """What follows the first `head` bytes, or its last `most` bytes after a line that says so."""
        rest = self.size - head
        if rest <= 0:
            return b""
        end = bytes(self._tail[-min(rest, most) :])
        return end if len(end) == rest else b"\n[%d bytes cut]\n%s" % (rest - len(end), end)

    def _send(self, final: bool = False) -> None:
        while self._unsent:
            part = self._unsent[: limits.LOG_CHUNK_BYTES]
            last = final and len(part) == len(self._unsent)
            if text := self._decoder.decode(part, last):
                self._log.emit(Log(stream=self.name, text=text))
            del self._unsent[: len(part)]
            self._sent_at = now()

    def _send_gathered(self) -> None:
        # What cannot be stored now stays unsent, and fails the next write in the attempt's own thread.
        with self._lock, suppress(OSError):
            self._timer = None
            if not self._file.closed:
                self._send()
