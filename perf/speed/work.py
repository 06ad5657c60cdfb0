"""The work that every contender gets: `add()` subtracts, a synthetic agent mends it, a check follows."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from heyaira.stack.ports import LOOPBACK
from tests.harness.repositories import Repository

GOAL = "Make add() in calc.py add."
CHECK = "python3 tests/test_calc.py"
# The same `git` and `python3` for all, and no version manager's shim in front of them.
PATH = "/usr/local/bin:/usr/bin:/bin"
SLOTS = 4
PATIENCE_SECONDS = 300

_TEST = 'import sys\n\nsys.path.insert(0, ".")\nfrom calc import add\n\nassert add(2, 3) == 5\n'
# A datagram passes through any sandbox, and costs no process. The note makes a change even where an
# earlier task's fix has been merged.
_AGENT = """#!/bin/bash
echo "$EPOCHREALTIME" >{mark}
printf 'def add(a, b):\\n    return a + b\\n' >calc.py
echo mended >"note-$EPOCHREALTIME-$RANDOM.txt"
"""


class NotDoneError(Exception):
    """A contender did not finish the work, so there is no time to report."""


class StalledError(NotDoneError):
    """A rival left one task lying. That run is left out of its median, which is in its favour."""


class Timing(NamedTuple):
    began: float
    start: float
    """Seconds until the agent's first line ran, by its own clock reading."""
    done: float


def sample_repository(path: Path, files: int) -> Repository:
    filler = {f"src/p{n // 100}/m{n}.py": f"VALUE_{n} = {n}\n" * 20 for n in range(files - 3)}
    calc = "def add(a, b):\n    return a - b\n"
    return Repository(
        path, {"calc.py": calc, "tests/test_calc.py": _TEST, ".gitignore": "__pycache__/\n", **filler}
    )


class Agent:
    def __init__(self, folder: Path, more_work: str = "") -> None:
        self._marks = socket.socket(type=socket.SOCK_DGRAM)
        self._marks.bind((LOOPBACK, 0))
        self._marks.setblocking(False)
        self.mark = f"/dev/udp/{LOOPBACK}/{self._marks.getsockname()[1]}"
        self.program = folder / "agent" / "mend"
        self.program.parent.mkdir()
        self.program.write_text(_AGENT.format(mark=self.mark) + more_work)
        self.program.chmod(0o755)

    def timed(self, task: Callable[[], object]) -> Timing:
        """`task` dispatches one task, and returns once it has seen that task checked and done."""
        self._starts()
        began = time.time()
        task()
        done = time.time()
        if not (starts := self._starts()):
            raise NotDoneError("the task ended, but its agent never ran")
        return Timing(began, starts[0] - began, done - began)

    def _starts(self) -> list[float]:
        starts = []
        with suppress(BlockingIOError):
            while True:
                starts.append(float(self._marks.recv(64)))
        return starts
