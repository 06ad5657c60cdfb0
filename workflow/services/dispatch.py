from workflow.actor import Actor
from workflow.models import Task
from workflow.protocol.errors import BadInput
from workflow.protocol.phases import Phase
from workflow.protocol.requests import Dispatch, DispatchTask
from workflow.services.dependencies import set_parents
from workflow.services.history import record
from workflow.services.locks import lock_for_operator, wrong_phase
from workflow.services.placement import (
    choose_profile,
    choose_workspace,
    default_verifier,
    refuse_the_impossible,
)
from workflow.services.start import start_if_due
from workflow.services.transactions import atomically


@atomically
def dispatch_task(actor: Actor, given: DispatchTask) -> int:
    task = lock_for_operator(actor, given)
    if task.phase is None:
        message = f"Task {task.pk} has no criterion, so nothing could prove it done. Revise it to add one."
        raise BadInput(message, code="no_criterion", field="criteria")
    if task.phase != Phase.READY or task.waiting:
        raise wrong_phase(task, "only a task that was never dispatched can be")
    task.version += 1
    dispatch(actor, task, given)
    return task.pk


def dispatch(actor: Actor, task: Task, given: Dispatch) -> None:
    assign(actor, task, given)
    record(task, "dispatched", actor.name, f"to workspace {task.workspace} on node {task.node}")
    start_if_due(task)


def assign(actor: Actor, task: Task, given: Dispatch) -> None:
    project, asked = actor.roles[task.project_id][0], task.asked
    node, workspace = choose_workspace(project, given)
    worker = choose_profile(actor, project, workspace, given.worker, "worker")
    if given.verifier:
        task.verifier = choose_profile(actor, project, workspace, given.verifier, "verifier")
    elif "verifier" in given.model_fields_set:
        task.verifier = None
    else:
        task.verifier = default_verifier(actor, project, node, workspace, worker, asked)
    refuse_the_impossible(node, workspace, asked, worker, task.verifier)
    if given.after or task.node_id:  # Only an earlier dispatch can have given it parents.
        set_parents(task, given.after)
    task.node, task.workspace, task.worker = node, workspace.name, worker
    task.base, task.handover, task.dispatched_by = given.base, given.handover, actor.user
