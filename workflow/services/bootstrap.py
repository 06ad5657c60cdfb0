"""A server's first user and project, and the embedded stack's node."""

from django.contrib.auth.models import User

from workflow.credentials import API_TOKEN, NODE_TOKEN, new_secret
from workflow.models import ApiToken, Membership, Node, Project
from workflow.protocol.access import Role
from workflow.protocol.contract import DEFAULT
from workflow.protocol.node import NodeCredentials
from workflow.services.enrolment import issue_credentials
from workflow.services.locks import lock_name
from workflow.services.nodes import LOCAL
from workflow.services.transactions import atomically


@atomically
def set_up_owner(token_name: str) -> str:
    """Makes the owner and the default project if they are missing, and replaces the owner's named token."""
    lock_name(LOCAL)
    owner, new = User.objects.get_or_create(
        username="owner", defaults={"is_staff": True, "is_superuser": True}
    )
    if new:
        owner.set_unusable_password()
        owner.save()
    project, _ = Project.objects.get_or_create(name=DEFAULT)
    Membership.objects.get_or_create(user=owner, project=project, defaults={"role": Role.OWNER})

    token, secret_hash = new_secret(API_TOKEN)
    ApiToken.objects.update_or_create(
        user=owner,
        name=token_name,
        expires_at=None,
        defaults={"secret_hash": secret_hash, "role": Role.OWNER},
    )
    return token


@atomically
def set_up_local() -> tuple[str, NodeCredentials]:
    """Makes what is missing, and replaces the secrets: the owner's token and the local node's credentials."""
    token = set_up_owner(LOCAL)
    node, _ = Node.objects.get_or_create(name=LOCAL, revoked_at=None)
    node.projects.add(Project.objects.get(name=DEFAULT))
    return token, issue_credentials(node, new_secret(NODE_TOKEN)[0], same_machine=True)
