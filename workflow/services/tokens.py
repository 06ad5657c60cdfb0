"""API tokens and one-time login links."""

from datetime import timedelta

from django.contrib.auth.models import User

from workflow.actor import Actor
from workflow.credentials import API_TOKEN, hashed, new_secret
from workflow.models import ApiToken, LoginLink
from workflow.models.batch import now
from workflow.models.rules import Clock
from workflow.protocol import limits
from workflow.protocol.access import CreateToken, NewToken, Role
from workflow.protocol.errors import Conflict, NotFound


def create_token(actor: Actor, given: CreateToken) -> NewToken:
    actor.require_whole_authority("Creating a token")
    project = actor.project(given.project) if given.project else None
    role = given.role or Role.OPERATOR
    secret, secret_hash = new_secret(API_TOKEN)
    expires_at = now() + timedelta(days=given.days)
    token = ApiToken.objects.create(
        user=actor.user,
        name=given.name,
        secret_hash=secret_hash,
        role=role,
        project=project,
        expires_at=expires_at,
    )
    return NewToken(id=token.pk, token=secret, role=role, expires_at=expires_at)


def revoke_token(actor: Actor, token_id: int) -> None:
    actor.require_whole_authority("Revoking a token")
    token = actor.user.api_tokens.filter(pk=token_id).first()
    if token is None:
        raise NotFound(f"You have no token {token_id}.", field="token_id")
    if token.expires_at is None:
        raise Conflict("That is the embedded stack's own token, which its command line needs.")
    token.delete()


def create_login_link(actor: Actor) -> str:
    """The secret part of the link."""
    actor.require_whole_authority("A login link")
    secret, secret_hash = new_secret("hal")
    expires_at = now() + timedelta(seconds=limits.LOGIN_LINK_SECONDS)
    LoginLink.objects.create(user=actor.user, secret_hash=secret_hash, expires_at=expires_at)
    return secret


def redeem_login_link(secret: str) -> User | None:
    link = LoginLink.objects.filter(
        secret_hash=hashed(secret), expires_at__gt=Clock(), user__is_active=True
    ).first()
    # Of two browsers that open the link at once, only one deletes the row.
    if link and LoginLink.objects.filter(pk=link.pk).delete()[0]:
        return link.user
    return None
