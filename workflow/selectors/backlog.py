"""What the whole server holds and owes, for monitoring. Only tallies and live rows are read."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, F, Max, Q, QuerySet, Sum
from django.db.models.functions import Now

from workflow.models import Attempt, Delivery, Node, NodeJob, TaskTally
from workflow.models.attempt import LEASED, OFFERED, TO_SETTLE
from workflow.protocol.phases import Phase
from workflow.selectors.nodes import ONLINE_WITHIN


@dataclass(frozen=True)
class Queue:
    length: int
    oldest: timedelta


def tasks_by_phase() -> dict[Phase, int]:
    counts = dict(TaskTally.objects.values_list("phase").annotate(Sum("tasks")))
    return {phase: counts.get(phase, 0) for phase in Phase}


def nodes_by_state() -> dict[str, int]:
    nodes = Node.objects.filter(revoked_at=None).exclude(token_hash=None)
    online = Q(last_seen_at__gt=Now() - ONLINE_WITHIN)
    return nodes.aggregate(online=Count("pk", filter=online), offline=Count("pk", filter=~online))


def queues() -> dict[str, Queue]:
    return {
        "offers": _queue(Attempt.objects.filter(OFFERED), "due_at"),
        "leases": _queue(Attempt.objects.filter(LEASED), "claimed_at"),
        "settlements": _queue(Attempt.objects.filter(TO_SETTLE), "ended_at"),
        "node_jobs": _queue(NodeJob.objects.all(), "due_at"),
        "deliveries": _queue(Delivery.objects.exclude(due_at=None), "due_at"),
    }


def _queue(rows: QuerySet[Attempt] | QuerySet[NodeJob] | QuerySet[Delivery], since: str) -> Queue:
    found = rows.aggregate(length=Count("*"), oldest=Max(Now() - F(since)))
    return Queue(found["length"], max(found["oldest"] or timedelta(), timedelta()))
