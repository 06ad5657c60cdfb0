from workflow.actor import Actor
from workflow.models import AccountPause, Task
from workflow.protocol.errors import BadInput, Conflict
from workflow.protocol.phases import Phase, Purpose, Status
from workflow.protocol.reasons import REMEDIES, Outcome, Reason
from workflow.protocol.requests import RetryTask
from workflow.selectors.attempts import work_attempts_left
from workflow.selectors.authority import lost_authority
from workflow.services.attempts import offer
from workflow.services.dependencies import release_dependents
from workflow.services.locks import lock_for_operator, wrong_phase
from workflow.services.revise import new_revision
from workflow.services.start import reported_policy
from workflow.services.transactions import atomically


@atomically
def retry_task(actor: Actor, given: RetryTask) -> int:
    task = lock_for_operator(actor, given)
    if task.phase not in (Phase.BLOCKED, Phase.CHANGES_REQUESTED):
        raise wrong_phase(task, "only a blocked or rejected task can be retried")
    task.dispatched_by = actor.user
    _refuse_the_hopeless(task, given)

    task.version += 1
    note = given.note.strip()
    if note:
        asked = task.blocker_reason == Reason.NEEDS_INPUT
        task.notes = [*task.notes, f"You asked: {task.blocker_detail}\nThe answer: {note}" if asked else note]
    if given.now:
        for profile in filter(None, [task.worker, task.verifier]):
            snapshot = profile.snapshot
            AccountPause.objects.filter(
                node=task.node, runtime=snapshot.runtime, account=snapshot.account
            ).delete()

    if given.attempts or task.contract is None or _takes_the_changed_policy(task):
        _retry_as_new_revision(task, actor, given)
        return task.pk

    verify = given.verify or _blocked_in_verification(task, note)
    if not verify and not work_attempts_left(task):
        remedy = REMEDIES[Reason.ATTEMPTS_EXHAUSTED].format(id=task.pk)
        message = f"Task {task.pk} has used all its work attempts. {remedy}"
        raise Conflict(message, code=Reason.ATTEMPTS_EXHAUSTED.value, field="attempts")
    offer(task, Purpose.VERIFY if verify else Purpose.WORK, actor.name, f"Retried. {note}".strip())
    release_dependents(task, actor.name)
    return task.pk


def _refuse_the_hopeless(task: Task, given: RetryTask) -> None:
    if given.verify and given.attempts:
        raise BadInput(
            "`verify` judges the same commit and spends no attempt; leave out `attempts`.", field="verify"
        )
    if given.verify and task.candidate_id is None:
        raise Conflict(f"Task {task.pk} has no candidate to verify yet.", code="no_candidate", field="verify")
    if given.verify and _takes_the_changed_policy(task):
        message = (
            f"The node's policy has changed, so task {task.pk} needs a new revision. Leave out `verify`."
        )
        raise Conflict(message, code=Reason.POLICY_CHANGED.value, field="verify")
    if parent := task.parents.filter(status=Status.BLOCKED).first():
        remedy = REMEDIES[Reason.DEPENDENCY_UNMET].format(id=task.pk)
        raise Conflict(f"Task {parent.pk} is {parent.phase}. {remedy}", code=Reason.DEPENDENCY_UNMET.value)
    if lost := lost_authority(task):
        message = f"{lost.detail} {lost.remedy.format(id=task.pk)}"
        raise Conflict(message, code=Reason.AUTHORIZATION_LOST.value)


def _takes_the_changed_policy(task: Task) -> bool:
    """Also for a task that could not start, or lacked a tool: mending the node's setup is its remedy."""
    if task.blocker_reason in (Reason.PREPARATION_FAILED, Reason.MISSING_TOOL):
        return task.contract is not None and reported_policy(task) != task.contract.terms.policy
    return task.blocker_reason == Reason.POLICY_CHANGED


def _retry_as_new_revision(task: Task, actor: Actor, given: RetryTask) -> None:
    why = "Retried."
    if _takes_the_changed_policy(task):
        why = "Retried as a new revision, under the node's changed policy."
    if given.attempts:
        task.terms = task.asked.as_json()
        task.terms["limits"]["max_work_attempts"] = given.attempts
        why = f"Retried as a new revision, with {given.attempts} work attempts."
    new_revision(task, actor.name, f"{why} {given.note}".strip())


def _blocked_in_verification(task: Task, note: str) -> bool:
    last = task.attempts.only("purpose", "outcome").latest("fence")
    if last.purpose == Purpose.WORK:
        return False
    # A note on work that could not be proved is meant for the worker.
    return last.outcome != Outcome.VERDICT or (task.blocker_reason == Reason.MISSING_EVIDENCE and not note)
