"""People, nodes and credentials. No secret shows, nor its hash."""

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from oauth2_provider.models import Application

from workflow import models
from workflow.admin.window import Window, window
from workflow.protocol.access import OnMember, OnNode
from workflow.protocol.schema import parse
from workflow.services.nodes import revoke_node
from workflow.services.teams import disable_user, set_role
from workflow.services.webhooks import remove_webhook


class _Users(Window):
    actions = ("disable",)

    @admin.action(description="Disable, and stop their attempts")
    def disable(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self.perform(request, users, lambda actor, user: disable_user(actor, user.username))


class _Memberships(Window):
    actions = ("remove",)

    @admin.action(description="Remove from the project")
    def remove(self, request: HttpRequest, memberships: QuerySet[models.Membership]) -> None:
        def member(row: models.Membership) -> OnMember:
            return parse(OnMember, {"project": row.project.name, "user": row.user.username})

        self.perform(request, memberships, lambda actor, row: set_role(actor, member(row), None))


class _Nodes(Window):
    actions = ("revoke",)

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, nodes: QuerySet[models.Node]) -> None:
        # The name of a revoked node may have passed to another.
        living = nodes.filter(revoked_at=None)
        self.perform(request, living, lambda actor, node: revoke_node(actor, OnNode(name=node.name)))


class _Webhooks(Window):
    actions = ("remove",)

    @admin.action(description="Remove")
    def remove(self, request: HttpRequest, webhooks: QuerySet[models.Webhook]) -> None:
        self.perform(request, webhooks, lambda actor, webhook: remove_webhook(actor, webhook.pk))


WINDOWS: dict[type[Model], type[Window]] = {
    User: window("username is_active is_staff last_login", "username", "password", _Users),
    Application: window("name client_id created", "name", "client_secret"),
    models.Project: window("name", "name"),
    models.Membership: window("id user project role", "user__username project__name", base=_Memberships),
    models.ApiToken: window("name user role expires_at", "name user__username", "secret_hash"),
    models.LoginLink: window("id user expires_at", "user__username", "secret_hash"),
    models.IdempotencyKey: window("key user created_id", "key"),
    models.Node: window(
        "name last_seen_at revoked_at", "name", "code_hash token_hash", _Nodes, ordering=("name",)
    ),
    models.AccountPause: window("id node runtime account until", "node__name runtime account"),
    models.Webhook: window("id project kind created_at", "project__name", "url secret", _Webhooks),
}
