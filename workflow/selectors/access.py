from typing import Any

from django.db.models import Max
from oauth2_provider.models import Application

from workflow.actor import Actor
from workflow.models import Project
from workflow.protocol.access import Members, MemberView, Tokens, TokenView


def members_of(project: Project) -> Members:
    rows = project.memberships.order_by("user__username").values_list(
        "user__username", "role", "user__is_active"
    )
    members = [MemberView(user=user, role=role, active=active) for user, role, active in rows]
    return Members(project=project.name, members=members)


def tokens_of(actor: Actor) -> Tokens:
    actor.require_whole_authority("Listing tokens")
    rows = actor.user.api_tokens.order_by("pk").values_list(
        "pk", "name", "role", "project__name", "expires_at"
    )
    return Tokens(
        tokens=[TokenView.model_validate(dict(zip(TokenView.model_fields, row, strict=True))) for row in rows]
    )


def connected_clients(actor: Actor) -> list[dict[str, Any]]:
    """The MCP clients that hold a grant from this user: `id`, `name` and `last_used`."""
    held = Application.objects.filter(refreshtoken__user=actor.user, refreshtoken__revoked=None)
    return list(held.values("id", "name").annotate(last_used=Max("refreshtoken__created")).order_by("name"))
