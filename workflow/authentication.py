"""From an Authorization header to an actor or a node."""

import time

from django.contrib.auth.models import User
from django.core.cache import cache
from oauth2_provider.models import AccessToken

from workflow.actor import Actor
from workflow.credentials import API_TOKEN, hashed
from workflow.models import ApiToken, Node, direct
from workflow.models.rules import Clock
from workflow.oauth.audience import is_ours
from workflow.protocol import limits
from workflow.protocol.access import Role
from workflow.protocol.errors import Conflict, NotAuthenticated, RateLimited
from workflow.protocol.node import PROTOCOL_VERSION

_UNEXPIRED = "(expires_at IS NULL OR expires_at > clock_timestamp())"
_VALID_TOKEN = f"WHERE secret_hash = %s AND {_UNEXPIRED}"
_STILL_ADMITTED = f"""
SELECT secret_hash FROM workflow_apitoken token
JOIN auth_user ON auth_user.id = token.user_id AND is_active
JOIN workflow_membership member ON member.user_id = token.user_id AND member.project_id = %s
WHERE secret_hash = ANY(%s) AND {_UNEXPIRED}
    AND (token.project_id IS NULL OR token.project_id = member.project_id)
"""


def authenticate(header: str | None) -> Actor:
    token = direct.first(ApiToken, _VALID_TOKEN, hashed(_bearer(header)))
    user = token and direct.first(User, "WHERE id = %s AND is_active", token.user_id)
    if not token or not user:
        raise NotAuthenticated(
            "This token is unknown, expired or revoked. Make one with `heyaira token create`."
        )
    actor = Actor.of(user, f"token:{token.pk}", Role(token.role), token.project_id)
    count_request(actor.credential)
    return actor


def still_admitted(headers: set[str], project_id: int) -> set[str]:
    """Those whose token `authenticate` would let see the project now. One query, however many."""
    hashes = {header: hashed(_bearer(header)) for header in headers}
    good = {found for (found,) in direct.rows(_STILL_ADMITTED, project_id, list(hashes.values()))}
    return {header for header in headers if hashes[header] in good}


def authenticate_for_mcp(header: str | None, host: str) -> Actor:
    """An API token, or an OAuth access token that a person granted for this very server."""
    secret = _bearer(header)
    if secret.startswith(f"{API_TOKEN}_"):
        return authenticate(header)
    # A registration token has no user, and so never matches.
    tokens = AccessToken.objects.filter(
        token_checksum=hashed(secret), expires__gt=Clock(), user__is_active=True
    )
    token = tokens.select_related("user").first()
    if token is None or not any(is_ours(resource, host) for resource in token.resource):
        raise NotAuthenticated(
            "This token is unknown, expired, revoked or for another server. Connect again."
        )
    ceiling = Role.OPERATOR if token.allow_scopes(["operate"]) else Role.VIEWER
    actor = Actor.of(token.user, f"client:{token.application_id}:{token.user_id}", ceiling)
    count_request(actor.credential)
    return actor


def authenticate_node(header: str | None) -> Node:
    node = direct.first(Node, "WHERE token_hash = %s AND revoked_at IS NULL", hashed(_bearer(header)))
    if node is None:
        raise NotAuthenticated(
            "This node is unknown or was revoked. Enrol it again with `heyaira bridge enroll`."
        )
    return node


def require_protocol(version: str | None) -> None:
    if version != str(PROTOCOL_VERSION):
        message = (
            f"This server speaks node protocol {PROTOCOL_VERSION}, and the Bridge speaks "
            f"{(version or 'none')[:20]}. Install the same HeyAira version on both."
        )
        raise Conflict(message, code="protocol_mismatch")


def _bearer(header: str | None) -> str:
    scheme, _, secret = (header or "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise NotAuthenticated(
            "No token. Send `Authorization: Bearer TOKEN`; `heyaira token create` makes one."
        )
    return secret.strip()


def count_request(caller: str, limit_name: str = "REQUESTS_PER_MINUTE") -> None:
    """Each web process counts for itself."""
    key, limit = f"{limit_name}:{caller}:{int(time.time() // 60)}", getattr(limits, limit_name)
    cache.add(key, 0, timeout=120)
    if cache.incr(key) > limit:
        raise RateLimited(f"Past the limit {limit_name} ({limit}). Try again in a minute.")
