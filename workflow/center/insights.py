"""Which agent should I use on this repository?"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from workflow.actor import Actor
from workflow.center import charts
from workflow.center.doors import chosen_project, page
from workflow.center.fields import filled
from workflow.center.filters import dollars, duration
from workflow.protocol.requests import ListTasks
from workflow.protocol.schema import parse
from workflow.selectors.board import workspace_names
from workflow.selectors.insights import EndedTask, Ending, latest_endings


@dataclass(frozen=True)
class Record:
    """Of one profile, or of all."""

    profile: str
    tasks: int
    accepted: int
    first_try: int
    parts: list[charts.Part]
    seconds: float | None
    """The median of its accepted tasks."""
    cost: float | None
    """All that it spent, on blocked tasks too, for each accepted one. Tasks of unknown cost are left out."""
    usual_block: str | None


def record_of(profile: str, tasks: list[EndedTask]) -> Record:
    endings = Counter(task.ending for task in tasks)
    accepted = [task for task in tasks if task.ending is not Ending.BLOCKED]
    priced = [(task.cost, task.ending is not Ending.BLOCKED) for task in tasks if task.cost is not None]
    paid_for = sum(is_accepted for _, is_accepted in priced)
    reasons = Counter(task.reason for task in tasks if task.reason).most_common(1)
    return Record(
        profile=profile,
        tasks=len(tasks),
        accepted=len(accepted),
        first_try=endings[Ending.FIRST_TRY],
        parts=charts.stacked(endings, len(tasks)),
        seconds=median(task.seconds for task in accepted) if accepted else None,
        cost=sum(cost for cost, _ in priced) / paid_for if paid_for else None,
        usual_block=reasons[0][0] if reasons else None,
    )


@page
def insights_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    project = chosen_project(actor, request.GET)
    workspace = parse(ListTasks, filled(request.GET, "workspace")).workspace
    tasks = latest_endings(project, workspace)
    context: dict[str, object] = {
        "project": project,
        "projects": actor.projects,
        "workspace": workspace,
        "workspaces": sorted({*workspace_names([project]), *filter(None, [workspace])}),
    }
    if tasks:
        context |= _figures(tasks)
    return render(request, "center/insights/page.html", context)


def _figures(tasks: list[EndedTask]) -> dict[str, object]:
    by_profile = defaultdict(list)
    for task in tasks:
        by_profile[task.profile].append(task)
    records = [record_of(profile, own) for profile, own in by_profile.items()]
    # One task out of one is no better than forty out of fifty: a few imagined failures temper small samples.
    records.sort(
        key=lambda record: (-(record.accepted + record.first_try) / (record.tasks + 2), record.profile)
    )
    series = {record.profile: index for index, record in enumerate(records)}
    accepted = [task for task in tasks if task.ending is not Ending.BLOCKED]
    span = charts.Span(tasks[0].at, tasks[-1].at)
    return {
        "all": record_of("", tasks),
        "records": records,
        "span": span,
        "endings": charts.columns(tasks, span),
        "times": charts.dots([(task, task.seconds) for task in accepted], span, series, duration),
        "costs": charts.dots([(t, t.cost) for t in accepted if t.cost is not None], span, series, dollars),
    }
