"""How a task's state is named and drawn, the same on every page."""

from workflow.protocol.phases import Phase, Status
from workflow.protocol.reasons import Reason
from workflow.protocol.views import AttemptView, MergeView, TaskRow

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
# The same run again would end the same way: these need a note, more attempts or another contract.
_NEED_THOUGHT = {
    Reason.ATTEMPTS_EXHAUSTED,
    Reason.NO_CHANGE,
    Reason.MISSING_EVIDENCE,
    Reason.BUDGET_EXCEEDED,
    Reason.POLICY_CHANGED,
    Reason.DEPENDENCY_UNMET,
    Reason.DEPENDENCY_CONFLICT,
}


def glyph(subject: TaskRow | str | None) -> str:
    """The icon and colour of a task, a phase or a criterion's result."""
    if isinstance(subject, TaskRow):
        asks = subject.blocker and subject.blocker.reason is Reason.NEEDS_INPUT
        subject = "question" if asks else subject.phase or subject.status
    return _GLYPHS.get(subject, subject) if subject else "ready"


def words(code: object) -> str:
    return "To do" if code == Status.TODO else str(code).replace("_", " ").capitalize()


def state(task: TaskRow) -> str:
    if task.blocker:
        return "Question" if task.blocker.reason is Reason.NEEDS_INPUT else words(task.blocker.reason)
    return "Running, settling" if task.settling else words(task.phase or task.status)


def attempt_name(attempt: AttemptView) -> str:
    return f"{words(attempt.purpose)} attempt {attempt.number}"


def merge_state(merge: MergeView) -> str:
    return _MERGES[merge.state]


def next_step(task: TaskRow) -> str:
    """The word on a row's button, if it has one."""
    if task.blocker:
        reason = task.blocker.reason
        return "Answer" if reason is Reason.NEEDS_INPUT else "Review" if reason in _NEED_THOUGHT else "Retry"
    if task.phase is Phase.DONE:
        return "Merge" if task.merge is None or task.merge.state == "failed" else ""
    if task.phase is Phase.READY and task.at_rest:
        return "Start"
    return "Review" if task.phase is Phase.CHANGES_REQUESTED else ""
