"""The contract tab: what each revision froze, and what it changed."""

from django.http import QueryDict

from workflow.actor import Actor
from workflow.center.regions import Regions, element
from workflow.protocol.views import TaskDetail
from workflow.selectors.story import revisions_of


def regions(actor: Actor, task: TaskDetail, query: QueryDict) -> Regions:
    revisions = revisions_of(task.id)
    if not revisions:
        return {"tab": [element("task/no_contract")]}
    index = next((i for i, each in enumerate(revisions) if str(each.revision) == query.get("revision")), 0)
    chosen, before = revisions[index], revisions[index + 1 : index + 2]
    changed = [
        name
        for earlier in before
        for name, value in chosen.content.items()
        if name not in ("revision", "task_version") and value != earlier.content.get(name)
    ]
    limits = {name: value for name, value in chosen.content["limits"].items() if value not in (None, [])}
    shown = element(
        "task/contract", task=task, revisions=revisions, chosen=chosen, changed=changed, limits=limits
    )
    return {"tab": [shown]}
