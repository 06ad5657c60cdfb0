"""All that a dispatch needs to know of a project."""

from django.db.models import Sum

from workflow.actor import Actor
from workflow.protocol.phases import Status
from workflow.protocol.requests import ReadOverview
from workflow.protocol.views import Overview
from workflow.selectors.nodes import allowing, node_page
from workflow.selectors.profiles import latest_profiles


def overview(actor: Actor, given: ReadOverview) -> Overview:
    project = actor.project(given.project)
    counts = dict(project.tallies.values_list("status").annotate(Sum("tasks")))
    report = given.workspace and allowing(project, given.workspace)
    nodes, after = node_page(project, name=given.node, report=report, after=given.cursor)
    return Overview(
        project=project.name,
        role=actor.roles[project.pk][1],
        projects=[each.name for each in actor.projects],
        nodes=nodes,
        next=after,
        profiles=[profile.snapshot for profile in latest_profiles(project)],
        counts={status: counts.get(status, 0) for status in Status},
    )
