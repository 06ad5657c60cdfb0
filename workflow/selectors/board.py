"""Tasks by what they need from an operator. No read here grows with the number of tasks."""

from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from operator import or_

from django.db.models import Q

from workflow.actor import Actor
from workflow.models import Task
from workflow.protocol import limits
from workflow.protocol.phases import Phase, Status
from workflow.protocol.requests import ListTasks
from workflow.protocol.views import TaskRow
from workflow.selectors.snapshot import one_snapshot
from workflow.selectors.tasks import filtered_tasks, for_rows, rows_of


class Group(StrEnum):
    NEEDS_YOU = "needs_you"
    RUNNING = "running"
    QUEUED = "queued"
    FINISHED = "finished"


_PHASES = {
    Group.NEEDS_YOU: [Phase.BLOCKED, Phase.CHANGES_REQUESTED],
    Group.RUNNING: [
        Phase.CLAIMED,
        Phase.PREPARING,
        Phase.RUNNING,
        Phase.AWAITING_VERIFICATION,
        Phase.VERIFYING,
    ],
    Group.QUEUED: [Phase.QUEUED, Phase.READY],
    Group.FINISHED: [Phase.DONE, Phase.CANCELLED],
}
_PLAIN = {
    Group.NEEDS_YOU: Status.BLOCKED,
    Group.RUNNING: Status.IN_PROGRESS,
    Group.QUEUED: Status.TODO,
    Group.FINISHED: Status.DONE,
}


class ListGroup(ListTasks):
    group: Group | None = None


@dataclass(frozen=True)
class Board:
    rows: dict[Group, list[TaskRow]]
    more: frozenset[Group] = frozenset()
    """The groups that hold more than is shown."""
    next: int | None = None


@one_snapshot()
def newest_of_each_group(projects: list[int]) -> Board:
    """Each phase is read from its own index range, so an old blocked task is found at once."""
    ranges = [
        Task.objects.filter(condition, project=project)
        .order_by("-pk")
        .values_list("pk", "phase", "status")[: limits.GROUP_ROWS + 1]
        for project in projects
        for group in Group
        for condition in _conditions(group)
    ]
    ids: dict[Group, list[int]] = {group: [] for group in Group}
    for pk, phase, status in ranges[0].union(*ranges[1:], all=True) if ranges else ():
        ids[_group_of(phase, status)].append(pk)
    shown = [pk for found in ids.values() for pk in sorted(found)[-limits.GROUP_ROWS :]]
    more = frozenset(group for group in Group if len(ids[group]) > limits.GROUP_ROWS)
    return Board(_grouped(list(for_rows().filter(pk__in=shown).order_by("-pk"))), more)


def matches_by_group(actor: Actor, given: ListGroup) -> Board:
    matches = filtered_tasks(actor, given)
    if given.group:
        matches = matches.filter(reduce(or_, _conditions(given.group)))
    tasks = list(matches.order_by("-pk")[: given.limit + 1])
    shown = tasks[: given.limit]
    return Board(_grouped(shown), next=shown[-1].pk if len(tasks) > len(shown) else None)


def _conditions(group: Group) -> list[Q]:
    return [*(Q(phase=phase) for phase in _PHASES[group]), Q(phase=None, status=_PLAIN[group])]


def _group_of(phase: str | None, status: str) -> Group:
    return next(group for group in Group if (phase in _PHASES[group] if phase else status == _PLAIN[group]))


def _grouped(tasks: list[Task]) -> dict[Group, list[TaskRow]]:
    groups: dict[Group, list[TaskRow]] = {group: [] for group in Group}
    for row in rows_of(tasks):
        groups[_group_of(row.phase, row.status)].append(row)
    return groups
