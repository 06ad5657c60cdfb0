"""Whole lines from a stream of bytes, in bounded memory."""

from collections.abc import Callable

from workflow.protocol import limits


class Lines:
    """A sink that hands on each line without its end. A line past the limit is cut to it."""

    def __init__(self, take: Callable[[bytes], object], limit: int = limits.AGENT_LINE_BYTES) -> None:
        self._take, self._limit = take, limit
        self._line = bytearray()

    def __call__(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for part in whole:
            self._keep(part)
            self.flush()
        self._keep(rest)

    def flush(self) -> None:
        """Hand on a last line that has no end. Empty lines are dropped."""
        line, self._line = bytes(self._line), bytearray()
        if line:
            self._take(line)

    def _keep(self, part: bytes) -> None:
        self._line += part[: self._limit - len(self._line)]
