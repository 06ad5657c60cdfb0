"""A node's life: added, enrolled, reporting its policy, revoked."""

from datetime import timedelta

from django.db.models import Q

from workflow import broker
from workflow.actor import Actor
from workflow.credentials import NODE_TOKEN, derived_secret, hashed, new_secret
from workflow.doorbells import notify
from workflow.models import Node
from workflow.models.rules import Clock
from workflow.protocol import limits
from workflow.protocol.access import EnrolmentCode, OnNode, Role
from workflow.protocol.errors import BadInput, Conflict, Forbidden, NotAuthenticated, NotFound
from workflow.protocol.node import Enrolment, NodeCredentials, NodeReport, ReportTaken
from workflow.services.locks import lock_name, lock_task, now
from workflow.services.reaper import drop_merge
from workflow.services.revocation import stop_unauthorized
from workflow.services.transactions import atomically

LOCAL = "local"
"""The embedded stack's own node. Every new project gets it, so no other may take its name."""


@atomically
def add_node(actor: Actor, given: OnNode) -> EnrolmentCode:
    """A one-time code. A node that has not enrolled yet gets a new one."""
    project = actor.project(given.project, Role.OWNER)
    if given.name == LOCAL:
        raise BadInput(f"The name '{LOCAL}' is kept for the embedded stack. Choose another.", field="name")
    lock_name(f"node:{given.name}")
    # Locked against an enrolment with the old code, whose token our save would erase.
    node, new = Node.objects.select_for_update(no_key=True).get_or_create(name=given.name, revoked_at=None)
    if not new and (node.token_hash or not node.projects.filter(pk=project.pk).exists()):
        raise Conflict(
            f"There is a node named '{node}' already. Revoke it, or choose another name.", field="name"
        )
    node.projects.add(project)
    _require_ownership(actor, node)
    code, node.code_hash = new_secret("hac")
    node.code_expires_at = now() + timedelta(seconds=limits.ENROLMENT_CODE_SECONDS)
    node.save()
    return EnrolmentCode(code=code, expires_at=node.code_expires_at)


@atomically
def enroll_node(given: Enrolment, same_machine: bool) -> NodeCredentials:
    """The first key to come with a code spends it. That key gets the same answer while the code lasts."""
    code = given.code.strip()
    token = derived_secret(NODE_TOKEN, f"{code} {given.key}")
    waiting = Node.objects.select_for_update(no_key=True).filter(revoked_at=None, code_expires_at__gt=Clock())
    node = waiting.filter(Q(token_hash=None) | Q(token_hash=hashed(token)), code_hash=hashed(code)).first()
    if node is None:
        raise NotAuthenticated(
            "This code is unknown, used or expired. Get a new one with `heyaira node add NAME`."
        )
    return issue_credentials(node, token, same_machine)


def issue_credentials(node: Node, token: str, same_machine: bool) -> NodeCredentials:
    node.token_hash = hashed(token)
    node.save(update_fields=["token_hash"])
    broker.admit(node.pk)
    url = broker.url_for(node.pk, same_machine)
    return NodeCredentials(node_id=node.pk, name=node.name, token=token, broker_url=url)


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
    _require_ownership(actor, node)
    return node


def _require_ownership(actor: Actor, node: Node) -> None:
    for project in node.projects.all():
        if project.pk not in actor.roles:
            raise Forbidden(f"Node '{node}' also serves a project that you do not own.")
        actor.require(project.pk, Role.OWNER)
