"""Managing access. These are REST only: a model in a chat has no business minting credentials."""

from django.conf import settings

from workflow.actor import Actor
from workflow.operations.registry import operation
from workflow.protocol.access import (
    CreateToken,
    EnrolmentCode,
    Link,
    NewToken,
    Nothing,
    OnNode,
    OnToken,
    PublicKey,
    Tokens,
)
from workflow.protocol.node import Acknowledged
from workflow.selectors.access import tokens_of
from workflow.services.enrolment import add_node
from workflow.services.nodes import revoke_node, share_node
from workflow.services.tokens import create_login_link, create_token, revoke_token
from workflow.signing import public_key_pem


@operation("POST", "tokens", tool=False, status=201)
def token_create(actor: Actor, given: CreateToken) -> NewToken:
    """A new API token for the caller. Its secret is shown once."""
    return create_token(actor, given)


@operation("GET", "tokens", tool=False)
def token_list(actor: Actor, given: Nothing) -> Tokens:
    """The caller's API tokens."""
    return tokens_of(actor)


@operation("DELETE", "tokens/{token_id}", tool=False, destructive=True)
def token_revoke(actor: Actor, given: OnToken) -> Acknowledged:
    """Refuse one of the caller's tokens from now on."""
    revoke_token(actor, given.token_id)
    return Acknowledged()


@operation("POST", "login-links", tool=False, status=201)
def login_link_create(actor: Actor, given: Nothing) -> Link:
    """A link that logs the caller in to the Work Center, once."""
    return Link(
        url=f"{settings.HEYAIRA_PUBLIC_URL or settings.HEYAIRA_LOCAL_URL}/login/{create_login_link(actor)}"
    )


@operation("POST", "nodes", tool=False, status=201)
def node_add(actor: Actor, given: OnNode) -> EnrolmentCode:
    """A one-time code with which a new node enrols."""
    return add_node(actor, given)


@operation("POST", "nodes/{name}/share", tool=False, idempotent=True)
def node_share(actor: Actor, given: OnNode) -> Acknowledged:
    """Let a node serve one more project."""
    share_node(actor, given)
    return Acknowledged()


@operation("POST", "nodes/{name}/revoke", tool=False, destructive=True)
def node_revoke(actor: Actor, given: OnNode) -> Acknowledged:
    """Stop the node's attempts and refuse it from now on."""
    revoke_node(actor, given)
    return Acknowledged()


@operation("GET", "receipt-key", tool=False)
def receipt_key(actor: Actor, given: Nothing) -> PublicKey:
    """The public key that this server's receipts verify against."""
    return PublicKey(public_key=public_key_pem())
