"""The machines that run agents."""

from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center.doors import action, chosen_project, done, page
from workflow.center.fields import filled
from workflow.center.regions import Regions, Source, element
from workflow.protocol.access import OnNode, Role
from workflow.protocol.schema import Input, parse
from workflow.protocol.text import Line, Name
from workflow.selectors.nodes import node_page
from workflow.services.enrolment import add_node
from workflow.services.nodes import revoke_node


class _ListNodes(Input):
    search: Line | None = None
    after: Name | None = None


@page
def nodes_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    project = chosen_project(actor, request.GET)
    context = {
        "project": project,
        "projects": actor.projects,
        "owns": actor.may(project.pk, Role.OWNER),
        "live": source(actor, request.GET).render(),
    }
    return render(request, "center/nodes/page.html", context)


def source(actor: Actor, query: QueryDict) -> Source:
    project = chosen_project(actor, query)
    owns = actor.may(project.pk, Role.OWNER)
    filters = filled(query, "search", "after")
    given = parse(_ListNodes, filters)

    def regions() -> Regions:
        nodes, after = node_page(project, search=given.search, after=given.after)
        cards = [element("nodes/node", node=node, owns=owns) for node in nodes]
        link = "/nodes?" + urlencode(filters | {"project": project.name, "after": after})
        return {
            "nodes": cards or [element("nodes/none", narrowed=bool(filters))],
            "pager": [element("pager", link=link, label="More nodes")] if after else [],
        }

    return Source(["nodes", f"project:{project.pk}"], regions)


@action
def add(request: HttpRequest, actor: Actor) -> HttpResponse:
    code = add_node(actor, parse(OnNode, filled(request.POST, "name", "project")))
    url = settings.HEYAIRA_PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    return render(request, "center/nodes/code.html", {"code": code, "url": url})


@action
def revoke(request: HttpRequest, actor: Actor) -> HttpResponse:
    revoke_node(actor, parse(OnNode, filled(request.POST, "name")))
    return done()
