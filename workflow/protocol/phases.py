"""Phases, the moves between them, and the status that follows from each."""

from enum import StrEnum


class Status(StrEnum):
    TODO = "todo"
    IN_PROGRESS = "in_progress"
    BLOCKED = "blocked"
    DONE = "done"


class Phase(StrEnum):
    READY = "ready"
    QUEUED = "queued"
    CLAIMED = "claimed"
    PREPARING = "preparing"
    RUNNING = "running"
    AWAITING_VERIFICATION = "awaiting_verification"
    VERIFYING = "verifying"
    CHANGES_REQUESTED = "changes_requested"
    DONE = "done"
    BLOCKED = "blocked"
    CANCELLED = "cancelled"

    @property
    def status(self) -> Status:
        return _STATUS.get(self, Status.IN_PROGRESS)


class Group(StrEnum):
    """What a task needs from an operator. The Work Center lists tasks by it."""

    NEEDS_YOU = "needs_you"
    RUNNING = "running"
    QUEUED = "queued"
    FINISHED = "finished"


class Purpose(StrEnum):
    WORK = "work"
    VERIFY = "verify"


_STATUS = {
    Phase.READY: Status.TODO,
    Phase.DONE: Status.DONE,
    Phase.BLOCKED: Status.BLOCKED,
    Phase.CANCELLED: Status.BLOCKED,
}

FINAL = frozenset({Phase.DONE, Phase.CANCELLED})

_FROM_ANY_UNFINISHED = frozenset({Phase.READY, Phase.BLOCKED, Phase.CANCELLED})
_ONWARD = {
    Phase.READY: {Phase.QUEUED},
    Phase.QUEUED: {Phase.CLAIMED},
    Phase.CLAIMED: {Phase.PREPARING},
    Phase.PREPARING: {Phase.RUNNING, Phase.QUEUED},
    Phase.RUNNING: {Phase.AWAITING_VERIFICATION, Phase.QUEUED},
    Phase.AWAITING_VERIFICATION: {Phase.VERIFYING},
    Phase.VERIFYING: {Phase.DONE, Phase.CHANGES_REQUESTED, Phase.AWAITING_VERIFICATION},
    Phase.CHANGES_REQUESTED: {Phase.QUEUED, Phase.AWAITING_VERIFICATION},
    Phase.BLOCKED: {Phase.QUEUED, Phase.AWAITING_VERIFICATION},
}


def may_move(source: Phase, target: Phase) -> bool:
    return source not in FINAL and target in _ONWARD[source] | _FROM_ANY_UNFINISHED
