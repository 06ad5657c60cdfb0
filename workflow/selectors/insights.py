"""How the latest tasks ended. A fixed number of them is read, however many there are."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from workflow.decisions.spending import total
from workflow.models import Attempt, Project
from workflow.protocol import limits
from workflow.protocol.phases import Phase


class Ending(StrEnum):
    FIRST_TRY = "first_try"
    AFTER_CORRECTION = "after_correction"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class EndedTask:
    id: int
    profile: str
    ending: Ending
    reason: str | None
    at: datetime
    seconds: float
    """On a node, from each claim to its outcome. Waiting for a slot or an operator is not the agent's."""
    cost: float | None


def latest_endings(project: Project, workspace: str | None) -> list[EndedTask]:
    """Oldest first. A task that no node ever began says nothing about its agent, and is left out."""
    tasks = project.tasks.filter(phase__in=[Phase.DONE, Phase.BLOCKED]).order_by("-pk")
    tasks = tasks.filter(workspace=workspace) if workspace else tasks
    rows = list(tasks.values_list("pk", "worker__name", "blocker_reason")[: limits.INSIGHT_TASKS])
    begun = Attempt.objects.filter(task__in=[row[0] for row in rows], claimed_at__isnull=False)
    attempts = defaultdict(list)
    for attempt in begun.exclude(outcome=None).values("task", "counts", "claimed_at", "completed_at", "run"):
        attempts[attempt["task"]].append(attempt)

    ended = []
    for task_id, profile, reason in rows:
        if own := attempts[task_id]:
            corrected = sum(attempt["counts"] for attempt in own) > 1
            ending = Ending.BLOCKED if reason else Ending.AFTER_CORRECTION if corrected else Ending.FIRST_TRY
            spans = [(start, end) for a in own if (start := a["claimed_at"]) and (end := a["completed_at"])]
            at = max(end for _, end in spans)
            seconds = sum((end - start).total_seconds() for start, end in spans)
            cost = total(attempt["run"].get("cost_usd") for attempt in own if attempt["run"])
            ended.append(EndedTask(task_id, profile, ending, reason, at, seconds, cost))
    return sorted(ended, key=lambda task: task.at)
