"""Saving a task: never without a numbered entry in its history."""

from workflow.models import Attempt, HistoryEntry, Task, batch
from workflow.models.batch import now
from workflow.protocol import limits
from workflow.protocol.text import clip

SERVER = "heyaira"


def record(
    task: Task, kind: str, actor: str, detail: str = "", attempt: Attempt | None = None, passing: bool = False
) -> None:
    """The caller holds the task's lock. `passing` marks a state that this very transaction leaves again."""
    at_rest = task.at_rest and not passing
    task.history_length += 1
    task.last_event_at = now()
    entry = HistoryEntry(
        task=task,
        sequence=task.history_length,
        at=task.last_event_at,
        kind=kind,
        phase=task.phase,
        status=task.status,
        at_rest=at_rest,
        actor=actor,
        attempt=attempt,
        detail=clip(detail, limits.NOTE_BYTES),
    )
    resting = [f"rest:{task.pk}", f"log:{task.pk}"] if at_rest else []
    batch.update(task)
    batch.add(entry)
    batch.notify(f"task:{task.pk}", f"project:{task.project_id}", *resting)
