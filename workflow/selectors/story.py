"""What a task's page tells beyond `TaskDetail`. The caller has checked that the task is visible."""

from uuid import UUID

from workflow.models import Attempt, Contract, HistoryEntry, Task
from workflow.protocol import limits
from workflow.protocol.reasons import Outcome
from workflow.protocol.verdict import Verdict
from workflow.protocol.views import HistoryView
from workflow.selectors.attempts import work_attempts_left


def latest_moves(task_id: int) -> list[HistoryView]:
    """The entries that began a phase, oldest first."""
    moves = HistoryEntry.objects.filter(task=task_id, kind="phase").order_by("-sequence")
    rows = list(moves.values(*HistoryView.model_fields)[: limits.TIMELINE_STEPS])
    return [HistoryView.model_validate(row) for row in reversed(rows)]


def verdicts_of(task_id: int) -> dict[UUID, Verdict]:
    """By verify attempt, oldest first."""
    judged = Attempt.objects.filter(task=task_id, outcome=Outcome.VERDICT).only("ending").order_by("fence")
    return {attempt.pk: attempt.ended.verdict for attempt in judged if attempt.ended.verdict}


def needs_more_attempts(task_id: int) -> bool:
    task = Task.objects.select_related("contract").only("contract").get(pk=task_id)
    return task.contract is not None and not work_attempts_left(task)


def revisions_of(task_id: int) -> list[Contract]:
    """Newest first. The content of one is read when it is first used."""
    return list(Contract.objects.filter(task=task_id).defer("content").order_by("-revision"))
