"""A project's nodes. No read takes more than a page of them."""

import json
from datetime import timedelta

from django.db.models import Count, Prefetch, prefetch_related_objects
from django.utils import timezone

from workflow.models import AccountPause, Attempt, Node, Project, direct
from workflow.models.attempt import LEASED
from workflow.models.rules import Clock
from workflow.protocol import limits
from workflow.protocol.node import WorkspaceReport
from workflow.protocol.views import NodeView, PausedAccount, RuntimeView, WorkspaceView

ONLINE_WITHIN = timedelta(seconds=3 * limits.HEARTBEAT_SECONDS)
_SERVING = f"""
JOIN workflow_node_projects serves ON serves.node_id = it.id
WHERE serves.project_id = %s AND revoked_at IS NULL {{}} ORDER BY name LIMIT {limits.NODES_AT_ONCE + 1}
"""
_CONDITIONS = {
    "name": "name = %s",
    "search": "strpos(lower(name), lower(%s)) > 0",
    "after": "name > %s",
    "report": "report @> %s::jsonb",
}


def is_online(node: Node) -> bool:
    return node.last_seen_at is not None and timezone.now() - node.last_seen_at < ONLINE_WITHIN


def workspaces_of(node: Node, project: Project) -> list[WorkspaceReport]:
    return [w for w in node.reported.workspaces if w.project == project.name] if node.reported else []


def nodes_of(project: Project, **wanted: str | None) -> list[Node]:
    """By name: a page, and one more if there are more. Each of `_CONDITIONS` may be given."""
    given = {name: value for name, value in wanted.items() if value is not None}
    conditions = " ".join(f"AND {_CONDITIONS[name]}" for name in given)
    return direct.select(Node, _SERVING.format(conditions), project.pk, *given.values())


def allowing(project: Project, workspace: str | None = None) -> str:
    """What a node's `report` holds if it allows that workspace, or any."""
    return json.dumps(
        {"workspaces": [{"project": project.name} | ({"name": workspace} if workspace else {})]}
    )


def node_page(project: Project, **wanted: str | None) -> tuple[list[NodeView], str | None]:
    """With the name after which the next page starts, if there is one."""
    found = nodes_of(project, **wanted)
    nodes = found[: limits.NODES_AT_ONCE]
    prefetch_related_objects(nodes, Prefetch("pauses", AccountPause.objects.filter(until__gt=Clock())))
    busy = dict(Attempt.objects.filter(LEASED, node__in=nodes).values_list("node").annotate(Count("pk")))
    views = [_node_view(node, project, busy.get(node.pk, 0)) for node in nodes]
    return views, nodes[-1].name if len(found) > len(nodes) else None


def _node_view(node: Node, project: Project, busy: int) -> NodeView:
    report = node.reported
    return NodeView(
        name=node.name,
        online=is_online(node),
        last_seen_at=node.last_seen_at,
        slots=report.slots if report else 0,
        busy=busy,
        sandbox=report.sandbox if report else None,
        workspaces=[
            WorkspaceView.model_validate(w, from_attributes=True) for w in workspaces_of(node, project)
        ],
        runtimes=[RuntimeView.model_validate(r, from_attributes=True) for r in report.runtimes]
        if report
        else [],
        out_of_quota=[
            PausedAccount.model_validate(pause, from_attributes=True) for pause in node.pauses.all()
        ],
    )
