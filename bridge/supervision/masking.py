"""Keeping the values of secrets out of everything that leaves the node."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bridge.supervision.credentials import is_unmistakable
from workflow.protocol import limits

MASK = "[masked]"
# Settings that half of all .env files hold, and words that logs and paths need.
_ORDINARY = frozenset(
    {"localhost", "127.0.0.1", "0.0.0.0", "development", "production", "testing", "default"}
)


class Secrets:
    def __init__(self, values: Iterable[str] = (), record: Path | None = None) -> None:
        """With a `record`, the next Bridge knows all that this one did."""
        self.credentials: set[str] = set()
        """Those that are kept out of commits too."""
        self._values: set[str] = set()
        self._record: Path | None = None
        self._forms: frozenset[bytes] = frozenset()
        self._pattern = re.compile(b"(?!)")
        with suppress(OSError, ValueError):  # A last line may be cut short.
            for line in record.read_bytes().splitlines() if record else ():
                self.add(*json.loads(line))
        self._record = record
        self.add(values)

    def add(self, values: Iterable[str] = (), credentials: Iterable[str] = ()) -> None:
        credentials = set(credentials) - self.credentials
        values = credentials.union(values) - self._values
        self.credentials |= credentials
        self._values |= values
        self._learn(values | credentials)
        if self._record and (values or credentials):
            with suppress(OSError):  # A full disk is reported by the step that cannot do without room.
                self._record.parent.mkdir(parents=True, exist_ok=True)
                with self._record.open("a", encoding="ascii") as record:
                    print(json.dumps([[*values], [*credentials]]), file=record, flush=True)
                    os.fsync(record.fileno())

    def add_keys(self, keys: Iterable[str]) -> None:
        """Of an account or an MCP server. A short one is a stand-in, such as `ollama`."""
        keys = set(keys)
        self.add(keys, filter(is_unmistakable, keys))

    def _learn(self, values: set[str]) -> None:
        """Short values that are no passwords are left alone: masking `1` or `true` would ruin a log."""
        known = set(self._forms)
        for value in values - _ORDINARY:
            # Agents' transcripts are JSON, and terminals change line ends.
            forms = {value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
            for form in {*forms, *map(str.strip, value.splitlines())}:
                is_long = min(len(form), len(value)) >= limits.SHORTEST_SECRET_CHARACTERS
                if is_long or form in self.credentials:
                    known.add(form.encode(errors="surrogateescape"))
        if len(known) > len(self._forms):  # Replaced, not changed: another thread may be masking.
            self._pattern = re.compile(b"|".join(map(re.escape, sorted(known, key=len, reverse=True))))
            self._forms = frozenset(known)

    def mask(self, text: str) -> str:
        return self.mask_bytes(text.encode(errors="replace")).decode(errors="replace")

    def mask_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(MASK.encode(), data) if self._occur_in(data) else data

    def mask_part(self, data: bytes) -> tuple[bytes, bytes]:
        """Part of a stream: what is safe to show, and an end that the next part may complete to a secret."""
        held = min((_unfinished(form, data) for form in self._forms), default=len(data))
        if self._occur_in(data):
            for match in self._pattern.finditer(data):
                if match.start() < held < match.end():
                    held = match.end()
                    break
        return self.mask_bytes(data[:held]), data[held:]

    def _occur_in(self, data: bytes) -> bool:
        return any(form in data for form in self._forms)


def _unfinished(form: bytes, data: bytes) -> int:
    """Where the longest end of `data` starts that is the beginning of `form`."""
    start = max(len(data) - len(form), -1)
    while (start := data.find(form[0], start + 1)) >= 0:
        if form.startswith(data[start:]):
            return start
    return len(data)
