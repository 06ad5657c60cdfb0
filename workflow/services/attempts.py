"""An attempt's two ends on the server: its offer, and the one publishing of its outcome."""

from datetime import timedelta

from workflow.decisions.settlement import backoff_seconds, spends_an_attempt
from workflow.doorbells import ServerJob, ring_node, ring_worker
from workflow.models import Attempt, Task, batch, direct
from workflow.models.batch import now
from workflow.protocol.events import Failure
from workflow.protocol.node import Bell
from workflow.protocol.phases import Phase, Purpose
from workflow.protocol.reasons import Outcome, Reason
from workflow.selectors.attempts import attempts_so_far
from workflow.services.history import SERVER
from workflow.services.phases import block, move


def offer(
    task: Task, purpose: Purpose, actor: str = SERVER, detail: str = "", automatic_retries: int = 0
) -> None:
    assert task.contract is not None and task.node_id is not None
    working = purpose is Purpose.WORK
    profile = task.contract.terms.worker if working else task.contract.terms.verifier
    earlier = [purpose for _, purpose in attempts_so_far(task)]
    delay = backoff_seconds(automatic_retries)
    attempt = Attempt(
        task=task,
        contract=task.contract,
        node_id=task.node_id,
        purpose=purpose,
        number=earlier.count(purpose) + 1,
        fence=len(earlier) + 1,
        runtime=profile.runtime if profile else None,
        account=profile.account if profile else None,
        judges_id=None if working else task.candidate_id,
        automatic_retries=automatic_retries,
    )
    if delay:
        attempt.due_at = now() + timedelta(seconds=delay)
    task.active_attempt = direct.insert(attempt)
    move(task, Phase.QUEUED if working else Phase.AWAITING_VERIFICATION, actor, detail, attempt)
    if delay:
        ring_worker(ServerJob.RING_OFFER, attempt.pk, after_seconds=delay)
    else:
        ring_node(task.node_id, Bell.OFFER, attempt.pk)


def publish(task: Task, attempt: Attempt, outcome: Outcome | Reason, detail: str = "") -> None:
    """The caller moves the phase in the same transaction."""
    if attempt.leased:
        ring_node(attempt.node_id, Bell.STOP, attempt.pk)
    attempt.outcome, attempt.detail, attempt.completed_at = outcome, detail, now()
    batch.update(attempt)
    task.active_attempt = None


def stop_active_attempt(task: Task, outcome: Outcome | Reason, detail: str = "") -> Attempt | None:
    # The task's lock is enough: without it, only the lease is written, which ends here.
    attempt = task.active_attempt
    if attempt is None:
        return None
    if isinstance(outcome, Reason) and attempt.purpose == Purpose.WORK:
        attempt.counts = spends_an_attempt(task.phase == Phase.RUNNING, outcome)
    publish(task, attempt, outcome, detail)
    return attempt


def cut_short(task: Task, reason: Reason, detail: str, actor: str = SERVER, remedy: str = "") -> None:
    """Block an unfinished task from outside its attempt, whatever that is doing."""
    attempt = stop_active_attempt(task, reason, detail)
    block(task, Failure(reason=reason, detail=detail), attempt, actor, remedy)
