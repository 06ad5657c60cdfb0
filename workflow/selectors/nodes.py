"""Nodes, profiles, and the overview that a dispatch needs."""

from datetime import timedelta

from django.db.models import Count, Prefetch, QuerySet, Sum
from django.utils import timezone

from workflow.actor import Actor
from workflow.models import AccountPause, Attempt, Node, Profile, Project
from workflow.models.attempt import LEASED
from workflow.models.rules import Clock
from workflow.protocol import limits
from workflow.protocol.node import WorkspaceReport
from workflow.protocol.phases import Status
from workflow.protocol.views import NodeView, Overview, PausedAccount, RuntimeView, WorkspaceView

_ONLINE_WITHIN = timedelta(seconds=3 * limits.HEARTBEAT_SECONDS)


def is_online(node: Node) -> bool:
    return node.last_seen_at is not None and timezone.now() - node.last_seen_at < _ONLINE_WITHIN


def workspaces_of(node: Node, project: Project) -> list[WorkspaceReport]:
    return [w for w in node.reported.workspaces if w.project == project.name] if node.reported else []


def workspace_names(projects: list[Project]) -> list[str]:
    nodes = Node.objects.filter(projects__in=projects, revoked_at=None).distinct()
    return sorted({w.name for node in nodes for project in projects for w in workspaces_of(node, project)})


def latest_profiles(project: Project) -> QuerySet[Profile]:
    return project.profiles.order_by("name", "-version").distinct("name")


def node_views(project: Project) -> list[NodeView]:
    pauses = Prefetch("pauses", AccountPause.objects.filter(until__gt=Clock()))
    nodes = project.nodes.filter(revoked_at=None).prefetch_related(pauses).order_by("name")
    busy = dict(Attempt.objects.filter(LEASED).values_list("node").annotate(Count("pk")))
    return [_node_view(node, project, busy.get(node.pk, 0)) for node in nodes]


def overview(actor: Actor, name: str | None) -> Overview:
    project = actor.project(name)
    counts = dict(project.tallies.values_list("status").annotate(Sum("tasks")))
    return Overview(
        project=project.name,
        role=actor.roles[project.pk][1],
        projects=[each.name for each in actor.projects],
        nodes=node_views(project),
        profiles=[profile.snapshot for profile in latest_profiles(project)],
        counts={status: counts.get(status, 0) for status in Status},
    )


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
