"""From an Authorization header to an actor or a node."""

import time
from collections import defaultdict

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import DEFAULT_DB_ALIAS
from oauth2_provider.models import AccessToken

from workflow.actor import Actor
from workflow.credentials import API_TOKEN, hashed
from workflow.models import Node, direct
from workflow.models.rules import Clock
from workflow.oauth.audience import is_ours
from workflow.protocol import limits
from workflow.protocol.access import Role
from workflow.protocol.errors import Conflict, NotAuthenticated, RateLimited
from workflow.protocol.node import PROTOCOL_VERSION

_USER = ["id", "password", "is_superuser", "username", "is_active"]
_HOLDERS = f"""
SELECT secret_hash, token.id, token.role, token.project_id, project.id, project.name, member.role,
       {", ".join(f"auth_user.{column}" for column in _USER)}
FROM workflow_apitoken token JOIN auth_user ON auth_user.id = token.user_id AND is_active
LEFT JOIN workflow_membership member ON member.user_id = token.user_id
LEFT JOIN workflow_project project ON project.id = member.project_id
WHERE secret_hash = ANY(%s) AND (expires_at IS NULL OR expires_at > clock_timestamp())
"""
_LIVING_NODE = "WHERE token_hash = %s AND revoked_at IS NULL"


def authenticate(header: str | None) -> Actor:
    return counted(_holder_of(bearer(header)))


def _holder_of(secret: str) -> Actor:
    return known(token_holders({secret}).get(secret))


def token_holders(secrets: set[str]) -> dict[str, Actor]:
    """Who stands behind each API token that is valid now. One query, however many."""
    by_hash, rows = {hashed(secret): secret for secret in secrets}, defaultdict(list)
    for secret_hash, *row in direct.rows(_HOLDERS, list(by_hash)):
        rows[by_hash[secret_hash]].append(row)
    holders = {}
    for secret, own in rows.items():
        token_id, role, only_project = own[0][:3]
        user = User.from_db(DEFAULT_DB_ALIAS, _USER, own[0][6:])
        memberships = [row[3:6] for row in own if row[3]]
        holders[secret] = Actor.among(memberships, user, f"token:{token_id}", Role(role), only_project)
    return holders


def known(holder: Actor | None) -> Actor:
    if holder is None:
        raise NotAuthenticated(
            "This token is unknown, expired or revoked. Make one with `heyaira token create`."
        )
    return holder


def counted(actor: Actor) -> Actor:
    """Once for each request, however often its token is looked at."""
    count_request(actor.credential)
    return actor


def authenticate_for_mcp(header: str | None, host: str) -> Actor:
    """An API token, or an OAuth access token that a person granted for this very server."""
    secret = bearer(header)
    if secret.startswith(f"{API_TOKEN}_"):
        return _holder_of(secret)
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
    return Actor.of(token.user, f"client:{token.application_id}:{token.user_id}", ceiling)


def authenticate_node(header: str | None) -> Node:
    node = direct.first(Node, _LIVING_NODE, hashed(bearer(header)), without=("report",))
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


def bearer(header: str | None) -> str:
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
