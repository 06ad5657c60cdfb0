"""Profiles and their versions. Each version is an immutable snapshot."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import action, chosen_project, done, page
from workflow.center.fields import filled, lines_in
from workflow.protocol.access import Role
from workflow.protocol.errors import NotFound
from workflow.protocol.requests import Id, Rows, SaveProfile
from workflow.protocol.schema import Input, parse
from workflow.protocol.text import Name
from workflow.selectors.profiles import latest_profiles, versions_of
from workflow.services.profiles import save_profile

_LISTS = ("instructions", "skills", "tools", "mcp_servers")


class _ListProfiles(Input):
    name: Name | None = None
    """Lists this profile's versions."""
    after: Name | None = None
    before: Id | None = None
    limit: Rows = 50


@page
def profiles_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    project = chosen_project(actor, request.GET)
    given = parse(_ListProfiles, filled(request.GET, "name", "after", "before"))
    if given.name:
        found = versions_of(project, given.name, given.before)
    else:
        found = latest_profiles(project).filter(name__gt=given.after or "")
    profiles = list(found.select_related("created_by")[: given.limit + 1])
    if given.name and not profiles:
        raise NotFound(f"There is no profile '{given.name}'.")
    context = {
        "project": project,
        "projects": actor.projects,
        "name": given.name,
        "profiles": profiles[: given.limit],
        "more": len(profiles) > given.limit,
        "standing": profiles[0].snapshot if given.name else None,
        "may_operate": actor.may(project.pk, Role.OPERATOR),
    }
    return render(request, "center/profiles.html", context)


@action
def save(request: HttpRequest, actor: Actor) -> HttpResponse:
    fields = filled(request.POST, "project", "name", "runtime", "model", "account", "note")
    for name, text in filled(request.POST, *_LISTS).items():
        fields[name] = lines_in(text)
    profile = save_profile(actor, parse(SaveProfile, fields))
    return done("/profiles?" + urlencode({"project": profile.project.name, "name": profile.name}))
