"""Members, tokens, connected clients and webhooks. An action answers with its own section, anew."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import action, chosen_project, page
from workflow.center.fields import filled
from workflow.models import Project
from workflow.protocol import access
from workflow.protocol.access import Role
from workflow.protocol.schema import parse
from workflow.protocol.webhooks import AddWebhook, ReadDeliveries
from workflow.selectors.access import connected_clients, members_of, tokens_of
from workflow.selectors.webhooks import delivery_page, owned_webhook, target_of, webhooks_of
from workflow.services import teams, tokens, webhooks
from workflow.services.connections import disconnect_client


@page
def settings_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = _tokens(actor) | {"clients": connected_clients(actor)}
    if actor.projects:
        project = chosen_project(actor, request.GET)
        context |= _members(actor, project)
        if context["owns"]:
            context |= _webhooks(actor, project)
    return render(request, "center/settings/page.html", context)


@action
def set_member(request: HttpRequest, actor: Actor) -> HttpResponse:
    given = parse(access.SetMember, filled(request.POST, "project", "user", "role"))
    project = teams.set_role(actor, given, None if "remove" in request.POST else given.role)
    return render(request, "center/settings/members.html", _members(Actor.of(actor.user), project))


@action
def create_token(request: HttpRequest, actor: Actor) -> HttpResponse:
    given = parse(access.CreateToken, filled(request.POST, "name", "role", "project", "days"))
    new = tokens.create_token(actor, given)
    return render(request, "center/settings/tokens.html", _tokens(actor) | {"new": new})


@action
def revoke_token(request: HttpRequest, actor: Actor, token_id: int) -> HttpResponse:
    tokens.revoke_token(actor, token_id)
    return render(request, "center/settings/tokens.html", _tokens(actor))


@action
def disconnect(request: HttpRequest, actor: Actor, client_id: int) -> HttpResponse:
    disconnect_client(actor, client_id)
    return render(request, "center/settings/clients.html", {"clients": connected_clients(actor)})


@action
def add_webhook(request: HttpRequest, actor: Actor) -> HttpResponse:
    given = parse(AddWebhook, filled(request.POST, "project", "url"))
    new = webhooks.add_webhook(actor, given)
    context = _webhooks(actor, actor.project(given.project)) | {"new": new}
    return render(request, "center/settings/webhooks.html", context)


@action
def remove_webhook(request: HttpRequest, actor: Actor, webhook_id: int) -> HttpResponse:
    project = owned_webhook(actor, webhook_id).project
    webhooks.remove_webhook(actor, webhook_id)
    return render(request, "center/settings/webhooks.html", _webhooks(actor, project))


@page
def deliveries(request: HttpRequest, actor: Actor, webhook_id: int) -> HttpResponse:
    given = parse(ReadDeliveries, filled(request.GET, "cursor") | {"webhook_id": webhook_id})
    webhook = owned_webhook(actor, webhook_id)
    context = {"page": delivery_page(actor, given), "target": target_of(webhook), "project": webhook.project}
    return render(request, "center/settings/deliveries.html", context)


def _members(actor: Actor, project: Project) -> dict[str, object]:
    owns = project.pk in actor.roles and actor.may(project.pk, Role.OWNER)
    return {"project": project, "members": members_of(project).members, "owns": owns, "roles": list(Role)}


def _tokens(actor: Actor) -> dict[str, object]:
    return {"tokens": tokens_of(actor).tokens, "projects": actor.projects, "roles": list(Role)}


def _webhooks(actor: Actor, project: Project) -> dict[str, object]:
    return {"project": project, "webhooks": webhooks_of(actor, project.name).webhooks}
