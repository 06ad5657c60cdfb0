"""A task's progress as plain lines on stderr: one for each step that a person would care about."""

import re
import sys
from datetime import datetime
from typing import Self

from heyaira.cli.output import Json, Styled, joined, one_line, styled, tell
from heyaira.cli.report import coloured, duration

WORDS = {
    "ready": "waiting to start",
    "queued": "queued",
    "claimed": "claimed",
    "preparing": "preparing",
    "running": "working",
    "awaiting_verification": "candidate frozen",
    "verifying": "verifying",
    "changes_requested": "rejected",
    "done": "accepted",
    "blocked": "blocked",
    "cancelled": "cancelled",
}
_WAITING = (None, "ready", "queued", "awaiting_verification")
_UNREMARKABLE = ("ready", "claimed")
_COMMIT = re.compile(r"(?<=^Candidate )([0-9a-f]{10})[0-9a-f]+")


class Progress:
    shows_output = False

    def __init__(self) -> None:
        self.phase: str | None = None
        self._began: datetime | None = None
        self._reasons: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    @property
    def is_waiting(self) -> bool:
        return self.phase in _WAITING

    def happened(self, entry: Json) -> None:
        at = datetime.fromisoformat(entry["at"])
        self._began = self._began or at
        self.phase = phase = entry["phase"]
        if entry["kind"] == "phase" and phase not in _UNREMARKABLE:
            clock = styled(f"{duration((at - self._began).total_seconds()):>7}  ", dim=True)
            # The closing report gives the detail of a rest in full.
            detail = "" if entry["at_rest"] else _COMMIT.sub(r"\1", entry["detail"])
            details = [one_line(line) for line in detail.splitlines()]
            first, *others = details or [""]
            words = WORDS[phase].ljust(18 if first else 0)
            self._print(joined(clock, coloured(phase, words), first))
            for other in others:
                self._print(joined(" " * 27, other))

    def waits_on(self, reasons: list[str]) -> None:
        for reason in reasons if self.is_waiting else ():
            if reason not in self._reasons:
                self.remark(f"Waiting for {reason}")
        self._reasons = reasons

    def remark(self, text: str) -> None:
        self._print(joined(" " * 9, styled(one_line(text), "yellow")))

    def wrote(self, chunks: list[Json]) -> None:
        """Plain lines leave the output of agents and checks to `heyaira logs`."""

    def _print(self, line: Styled) -> None:
        tell(line)


def progress_for_stderr() -> Progress:
    if not sys.stderr.isatty():
        return Progress()
    from heyaira.cli.live import LiveProgress

    return LiveProgress()
