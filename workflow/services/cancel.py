from workflow.actor import Actor
from workflow.protocol.phases import Phase
from workflow.protocol.reasons import Outcome
from workflow.protocol.requests import CancelTask
from workflow.services.attempts import stop_active_attempt
from workflow.services.locks import lock_for_operator, wrong_phase
from workflow.services.phases import move
from workflow.services.transactions import atomically


@atomically
def cancel_task(actor: Actor, given: CancelTask) -> int:
    task = lock_for_operator(actor, given)
    if task.phase is None:
        raise wrong_phase(task, "set its status instead")
    if task.phase == Phase.DONE:
        raise wrong_phase(task, "that is final")
    if task.phase != Phase.CANCELLED:
        task.version += 1
        attempt = stop_active_attempt(task, Outcome.CANCELLED, given.reason)
        move(task, Phase.CANCELLED, actor.name, given.reason, attempt)
    return task.pk
