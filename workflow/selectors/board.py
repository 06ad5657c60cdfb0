"""Tasks by what they need from an operator. No read here grows with the number of tasks."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime

from workflow.actor import Actor
from workflow.models import Project, direct
from workflow.models.task import GROUP
from workflow.protocol import limits
from workflow.protocol.phases import Group
from workflow.protocol.requests import ListTasks
from workflow.protocol.views import TaskRow
from workflow.selectors.search import newest
from workflow.selectors.snapshot import one_snapshot
from workflow.selectors.tasks import filtered_tasks, for_rows, rows_of

_LATEST = f"""
SELECT wanted, id, last_event_at FROM unnest(%s::text[]) wanted, LATERAL (
    SELECT latest.* FROM unnest(%s::bigint[]) project, LATERAL (
        SELECT id, last_event_at FROM workflow_task
        WHERE project_id = project AND {GROUP.extra["template"]} = wanted
            AND (last_event_at, id) < (coalesce(%s::timestamptz, 'infinity'), %s)
        ORDER BY last_event_at DESC, id DESC LIMIT %s
    ) latest ORDER BY last_event_at DESC, id DESC LIMIT %s
) shown ORDER BY last_event_at DESC, id DESC
"""
# Steps through the index from one name to the next, however many tasks each has.
_WORKSPACES = f"""
WITH RECURSIVE used (project, name) AS (
    SELECT unnest(%s::bigint[]), '' UNION ALL
    SELECT project, (SELECT min(workspace) FROM workflow_task WHERE project_id = project AND workspace > name)
    FROM used WHERE name IS NOT NULL
) SELECT name FROM used WHERE name <> '' LIMIT {limits.WORKSPACE_CHOICES}
"""


class ListGroup(ListTasks):
    group: Group | None = None
    until: AwareDatetime | None = None
    """With `cursor`: the last event of the last task on the page before."""


@dataclass(frozen=True)
class Board:
    rows: dict[Group, list[TaskRow]]
    more: frozenset[Group] = frozenset()
    """The groups that hold more than is shown."""
    next: dict[str, object] = field(default_factory=dict)
    """Where the next page starts."""


@one_snapshot()
def latest_of_groups(projects: list[Project], given: ListGroup, earlier: Board) -> Board:
    """The tasks with the latest events: a few of each group, or a page of the one that is given.

    An earlier row is not read again until its task has an event, unless it tells what the task waits on.
    """
    known = {(r.id, r.last_event_at): r for rows in earlier.rows.values() for r in rows if not r.waiting_on}
    groups, most = ([given.group], given.limit) if given.group else (list(Group), limits.GROUP_ROWS)
    where = [group.value for group in groups], [p.pk for p in projects], given.until, given.cursor or 0
    found: dict[Group, list[tuple[int, datetime]]] = {group: [] for group in groups}
    for group, pk, at in direct.rows(_LATEST, *where, most + 1, most + 1):
        found[group].append((pk, at))
    unknown = [key[0] for keys in found.values() for key in keys[:most] if key not in known]
    fresh = {row.id: row for row in rows_of(list(for_rows().filter(pk__in=unknown)))}
    rows = {group: [known.get(key) or fresh[key[0]] for key in keys[:most]] for group, keys in found.items()}
    more = frozenset(group for group in groups if len(found[group]) > most)
    if given.group in more:
        last = rows[given.group][-1]
        return Board(rows, next={"until": last.last_event_at.isoformat(), "cursor": last.id})
    if not given.group:
        # Work under way has an event every moment, and its rows must not jump under the pointer.
        for group in (Group.RUNNING, Group.QUEUED):
            rows[group].sort(key=lambda row: -row.id)
    return Board(rows, more)


def matches_by_group(actor: Actor, given: ListGroup) -> Board:
    """Newest task first, which is the order of every filter's index."""
    matches = filtered_tasks(actor, given).annotate(group=GROUP)
    if given.group:
        matches = matches.filter(group=given.group.value)
    tasks: list[Any] = newest(matches, given.limit + 1, given.search, given.cursor)
    shown = tasks[: given.limit]
    rows: dict[Group, list[TaskRow]] = {group: [] for group in Group}
    for task, row in zip(shown, rows_of(shown), strict=True):
        rows[Group(task.group)].append(row)
    return Board(rows, next={"cursor": shown[-1].pk} if len(tasks) > len(shown) else {})


def workspace_names(projects: list[Project]) -> list[str]:
    """Those that have tasks."""
    return sorted({name for (name,) in direct.rows(_WORKSPACES, [project.pk for project in projects])})
