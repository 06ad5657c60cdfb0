"""An enrolled node: reporting its policy, shared, revoked."""

from django.db.models import Q

from workflow import broker
from workflow.actor import Actor
from workflow.models import Node
from workflow.models.batch import notify
from workflow.models.rules import Clock
from workflow.protocol.access import OnNode, Role
from workflow.protocol.errors import Forbidden, NotFound
from workflow.protocol.node import NodeReport, ReportTaken
from workflow.services.locks import lock_task
from workflow.services.reaper import drop_merge
from workflow.services.revocation import stop_unauthorized
from workflow.services.transactions import atomically

LOCAL = "local"
"""The embedded stack's own node. Every new project gets it, so no other may take its name."""


@atomically
def take_report(node: Node, report: NodeReport) -> ReportTaken:
    held = Node.objects.select_for_update(no_key=True).get(pk=node.pk).reported
    if held and report.number <= held.number:
        return ReportTaken(behind=held.number)
    Node.objects.filter(pk=node.pk).update(
        report=report.as_json(), report_digest=report.digest, last_seen_at=Clock()
    )
    if held and held.workspaces != report.workspaces:
        stop_unauthorized(Q(node=node), f"node {node}")
    notify("nodes")
    return ReportTaken()


def share_node(actor: Actor, given: OnNode) -> None:
    """Let the node's workspaces count in one more project. Its own policy still has to name that project."""
    _owned_node(actor, given.name).projects.add(actor.project(given.project, Role.OWNER))


@atomically
def revoke_node(actor: Actor, given: OnNode) -> None:
    node = _owned_node(actor, given.name)
    # The hashes stay. Changing a unique column would lock the row against foreign-key checks,
    # and so deadlock with a settlement that holds its task and makes the next offer.
    Node.objects.filter(pk=node.pk).update(revoked_at=Clock())
    stop_unauthorized(Q(node=node), actor.name)
    for task_id in node.jobs.filter(kind="merge").values_list("task_id", flat=True):
        drop_merge(lock_task(task_id), f"Node '{node}' was revoked.")
    node.jobs.all().delete()
    notify("nodes", f"node:{node.pk}")
    broker.expel(node.pk)


def _owned_node(actor: Actor, name: str) -> Node:
    node = Node.objects.filter(name=name, revoked_at=None, projects__in=actor.roles).first()
    if node is None:
        raise NotFound(f"There is no node '{name}'.", field="name")
    require_ownership(actor, node)
    return node


def require_ownership(actor: Actor, node: Node) -> None:
    for project in node.projects.all():
        if project.pk not in actor.roles:
            raise Forbidden(f"Node '{node}' also serves a project that you do not own.")
        actor.require(project.pk, Role.OWNER)
