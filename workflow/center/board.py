"""Home: what needs the operator, then running, queued and finished work."""

from functools import lru_cache
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import page
from workflow.center.fields import filled
from workflow.center.regions import Element, Regions, Source, element
from workflow.protocol.access import Role
from workflow.protocol.phases import Group
from workflow.protocol.schema import parse
from workflow.protocol.views import TaskRow
from workflow.selectors.board import Board, ListGroup, latest_of_groups, matches_by_group, workspace_names

_FILTERS = ("project", "group", "search", "workspace", "label", "phase", "plan", "cursor", "until")


@page
def board(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = {
        "live": source(actor, request.GET).render(),
        "filters": filled(request.GET, *_FILTERS),
        "groups": list(Group),
        "projects": actor.projects,
        "workspaces": workspace_names(actor.projects),
    }
    return render(request, "center/board/page.html", context)


def source(actor: Actor, query: QueryDict) -> Source:
    filters = filled(query, *_FILTERS)
    given = parse(ListGroup, filters)
    projects = [actor.project(given.project)] if given.project else actor.projects
    operated = {project.name for project in projects if actor.may(project.pk, Role.OPERATOR)}
    narrowed = bool(filters.keys() - {"project"})
    searched = bool(filters.keys() - {"project", "group", "until", "cursor"})

    def link(**changes: object) -> str:
        return "/?" + urlencode(filters | changes)

    found = Board({})

    def regions() -> Regions:
        nonlocal found
        found = matches_by_group(actor, given) if searched else latest_of_groups(projects, given, found)
        elements = []
        for group, rows in found.rows.items():
            if rows:
                more = link(group=group) if group in found.more else None
                elements.append(element("board/group", group=group, count=len(rows), more=more))
            elements += [_row(r.model_dump_json(), r.project in operated, len(projects) > 1) for r in rows]
        if found.next:
            elements.append(element("pager", link=link(**found.next), label="Older tasks"))
        return {"tasks": elements or [element("board/empty", narrowed=narrowed, member=bool(projects))]}

    return Source([f"project:{project.pk}" for project in projects], regions)


@lru_cache(maxsize=256)
def _row(row: str, may_operate: bool, name_project: bool) -> Element:
    """Most rows are the same from one event to the next."""
    task = TaskRow.model_validate_json(row)
    return element("board/row", task=task, may_operate=may_operate, name_project=name_project)
