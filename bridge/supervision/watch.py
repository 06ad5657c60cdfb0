"""When a command has run, or been silent, for too long."""

import math
from dataclasses import dataclass
from enum import StrEnum

from bridge.supervision.clock import now
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.reasons import Reason


class Ending(StrEnum):
    EXITED = "exited"
    FINISHED = "finished"
    """It gave its final result and did not exit."""
    STOPPED = "stopped"
    SILENT = "silent"
    IDLE = "idle"
    OVERTIME = "overtime"


@dataclass
class Watch:
    """One run's deadlines in seconds, and what its adapter knows. Changed only from the output callbacks."""

    total: float
    idle: float = math.inf
    first_output: float = math.inf
    in_tool_call: bool = False
    """While true, silence is not idleness."""
    _finished_at: float = math.inf
    _aborted: Failure | None = None

    def finish(self) -> None:
        """The final result was seen: the command gets a short grace period to exit."""
        self._finished_at = min(self._finished_at, now())

    def abort(self, failure: Failure) -> None:
        """End this run at once; the attempt goes on."""
        self._aborted = self._aborted or failure

    def next_deadline(self, started: float, last_output: float | None) -> tuple[float, Ending]:
        if self._aborted:
            return started, Ending.STOPPED
        if self._finished_at < math.inf:
            return self._finished_at + limits.RESULT_GRACE_SECONDS, Ending.FINISHED
        deadlines = [(started + self.total, Ending.OVERTIME)]
        if last_output is None:
            deadlines.append((started + self.first_output, Ending.SILENT))
        if not self.in_tool_call:
            deadlines.append(((last_output or started) + self.idle, Ending.IDLE))
        return min(deadlines, key=lambda deadline: deadline[0])

    def failure(self, ending: Ending) -> Failure | None:
        match ending:
            case Ending.STOPPED:
                return self._aborted
            case Ending.SILENT:
                detail = f"It printed nothing in its first {self.first_output:g} s."
                return Failure(reason=Reason.AGENT_IDLE, detail=detail)
            case Ending.IDLE:
                return Failure(reason=Reason.AGENT_IDLE, detail=f"It printed nothing for {self.idle:g} s.")
            case Ending.OVERTIME:
                detail = f"It was still running after {self.total:g} s."
                return Failure(reason=Reason.DEADLINE_EXCEEDED, detail=detail)
        return None
