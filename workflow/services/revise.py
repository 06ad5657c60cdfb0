from workflow.actor import Actor
from workflow.models import Task
from workflow.protocol.phases import FINAL, Phase, Status
from workflow.protocol.reasons import Outcome
from workflow.protocol.requests import Dispatch, ReviseTask, TaskTerms
from workflow.services.attempts import stop_active_attempt
from workflow.services.create import no_criterion, terms_of
from workflow.services.dependencies import release_dependents
from workflow.services.dispatch import assign
from workflow.services.history import record
from workflow.services.locks import lock_for_operator, wrong_phase
from workflow.services.phases import move
from workflow.services.search import index_words
from workflow.services.start import start_if_due
from workflow.services.transactions import atomically


@atomically
def revise_task(actor: Actor, given: ReviseTask) -> int:
    task = lock_for_operator(actor, given)
    if task.phase in FINAL:
        raise wrong_phase(task, "that is final, so create a new task instead")
    changes = given.model_dump(mode="json", exclude_unset=True, include=set(TaskTerms.model_fields))
    if "criteria" in changes:
        changes["criteria"] = terms_of(given)["criteria"]
    changes["limits"] = task.asked.limits.as_json() | changes.get("limits", {})
    asked = TaskTerms.model_validate(terms_of(task.asked) | changes)
    if not asked.criteria and (task.phase or given.dispatch):
        raise no_criterion()

    task.version += 1
    task.goal, task.terms = given.goal or task.goal, terms_of(asked)
    task.title = (given.title or "").strip() or task.title
    task.labels = task.labels if given.labels is None else given.labels
    index_words(task)
    if not asked.criteria:
        record(task, "updated", actor.name, "Revised.")
        return task.pk

    if task.phase is None:
        task.phase, task.status = Phase.READY, Status.TODO
    if task.node or given.dispatch:
        _reassign(actor, task, given.dispatch or Dispatch())
    new_revision(task, actor.name, "Revised.")
    return task.pk


def new_revision(task: Task, actor: str, why: str) -> None:
    """Void what is under way and wait for a new contract. Kept work stays with the attempts that made it."""
    stop_active_attempt(task, Outcome.SUPERSEDED)
    task.node_jobs.filter(kind="pin").delete()
    task.contract = task.candidate = task.review_summary = None
    move(task, Phase.READY, actor, why)
    release_dependents(task, actor)
    if task.waiting:
        start_if_due(task)


def _reassign(actor: Actor, task: Task, given: Dispatch) -> None:
    """The dispatch as it stands, with the given changes. The base stays pinned unless its sources move."""
    if task.node is None or task.worker is None:
        assign(actor, task, given)
        return
    changes = given.model_dump(exclude_unset=True)
    parents = list(task.parents.values_list("pk", flat=True))
    standing = {
        "node": task.node.name,
        "workspace": task.workspace,
        "after": parents,
        "worker": task.worker.name,
        "verifier": task.verifier.name if task.verifier else None,
    }
    moved = any(changes.get(name, standing[name]) != standing[name] for name in ("node", "workspace"))
    if not moved:
        standing |= {"base": task.base, "handover": task.handover}
    if moved or "base" in changes or set(changes.get("after", parents)) != set(parents):
        task.pinned_base = None
    assign(actor, task, Dispatch.model_validate(standing | changes))
