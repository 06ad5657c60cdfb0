"""What a dispatched task waits on, in words."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils import timezone

from workflow.models import AccountPause, Task, direct
from workflow.selectors.nodes import is_online

_UNFINISHED_PARENTS = """
SELECT from_task_id, to_task_id, phase FROM workflow_task_parents
JOIN workflow_task parent ON parent.id = to_task_id
WHERE from_task_id = ANY(%s::bigint[]) AND phase IS DISTINCT FROM 'done' ORDER BY to_task_id
"""


def waiting_on(tasks: Sequence[Task]) -> dict[int, list[str]]:
    """At most two queries, however many tasks."""
    reasons: dict[int, list[str]] = defaultdict(list)
    waiting = [task for task in tasks if task.waiting]
    if waiting:
        for child, parent, phase in direct.rows(_UNFINISHED_PARENTS, [task.pk for task in waiting]):
            reasons[child].append(f"task {parent} to be accepted (it is {phase})")
    for task in waiting:
        reasons.setdefault(task.pk, [_the_node(task, "to pin the base commit")])

    offered = [(task, a) for task in tasks if (a := task.active_attempt) and a.claimed_at is None]
    if not offered:
        return reasons
    now = timezone.now()
    nodes = list({attempt.node_id for _, attempt in offered})
    paused = direct.select(AccountPause, "WHERE node_id = ANY(%s) AND until > %s", nodes, now)
    pauses = {(pause.node_id, pause.runtime, pause.account): pause.until for pause in paused}
    for task, attempt in offered:
        if until := pauses.get((attempt.node_id, attempt.runtime or "", attempt.account or "")):
            reason = (
                f"the quota of {attempt.runtime} account '{attempt.account}' to reset at {until:%F %R} UTC"
            )
        elif attempt.automatic_retries and attempt.due_at > now:
            reason = f"an automatic retry at {attempt.due_at:%T} UTC"
        else:
            reason = _the_node(task, "to claim it, once it has a free slot")
        reasons[task.pk] = [reason]
    return reasons


def _the_node(task: Task, to_do: str) -> str:
    assert task.node
    return f"node '{task.node}' {to_do if is_online(task.node) else 'to come online'}"
