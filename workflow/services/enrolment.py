"""How a machine becomes a node: a one-time code, exchanged for its credentials."""

from datetime import timedelta

from django.db.models import Q

from workflow import broker
from workflow.actor import Actor
from workflow.credentials import NODE_TOKEN, derived_secret, hashed, new_secret
from workflow.models import Node
from workflow.models.batch import now
from workflow.models.rules import Clock
from workflow.protocol import limits
from workflow.protocol.access import EnrolmentCode, OnNode, Role
from workflow.protocol.errors import BadInput, Conflict, NotAuthenticated
from workflow.protocol.node import Enrolment, NodeCredentials
from workflow.services.locks import lock_name
from workflow.services.nodes import LOCAL, require_ownership
from workflow.services.transactions import atomically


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
    require_ownership(actor, node)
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
