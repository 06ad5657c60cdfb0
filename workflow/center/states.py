"""How a task's state is named and drawn, the same on every page."""

from workflow.protocol.phases import Phase, Status
from workflow.protocol.reasons import Reason
from workflow.protocol.views import MergeView, TaskRow

_GLYPHS: dict[str, str] = {
    Phase.CLAIMED: "preparing",
    Phase.AWAITING_VERIFICATION: "verifying",
    Status.TODO: "ready",
    Status.IN_PROGRESS: "running",
    "pass": "done",
    "unverified": "question",
}
_MERGES = {
    "pending": "Merging",
    "merged": "Merged",
    "pull_request": "Pull request opened",
    "failed": "Merge failed",
}


def glyph(subject: TaskRow | str | None) -> str:
    """The icon and colour of a task, a phase or a criterion's result."""
    if isinstance(subject, TaskRow):
        asks = subject.blocker and subject.blocker.reason is Reason.NEEDS_INPUT
        subject = "question" if asks else subject.phase or subject.status
    return _GLYPHS.get(subject, subject) if subject else "ready"


def words(code: object) -> str:
    return str(code).replace("_", " ").capitalize()


def state(task: TaskRow) -> str:
    if task.blocker:
        return "Question" if task.blocker.reason is Reason.NEEDS_INPUT else words(task.blocker.reason)
    return "Running, settling" if task.settling else words(task.phase or task.status)


def merge_state(merge: MergeView) -> str:
    return _MERGES[merge.state]
