"""Delivery of exactly the receipt's commit, as a job on the task's node."""

import re

from workflow.actor import Actor
from workflow.models import Task
from workflow.protocol import limits
from workflow.protocol.errors import Conflict
from workflow.protocol.jobs import Merge
from workflow.protocol.phases import Phase
from workflow.protocol.requests import MergeTask, Versioned
from workflow.protocol.text import clip
from workflow.protocol.views import MergeView
from workflow.services.announce import owe_job
from workflow.services.history import record
from workflow.services.locks import lock_for_operator, wrong_phase
from workflow.services.transactions import atomically


@atomically
def merge_task(actor: Actor, given: MergeTask) -> int:
    task = lock_for_operator(actor, given)
    if task.phase != Phase.DONE:
        raise wrong_phase(task, "only an accepted task can be merged")
    assert task.contract and task.candidate and task.candidate.commit and task.node
    if task.node.revoked_at:
        raise Conflict(f"Node '{task.node}', which holds the commit, is revoked.", code="authorization_lost")
    spec = Merge(
        contract=task.contract.terms,
        handover=task.handover,
        commit=task.candidate.commit,
        branch=task.branch,
        into=given.into,
        squash=given.squash,
        pull_request=given.pr,
        title=" ".join(task.title.split()),
        message=_commit_message(task),
        body=_pull_request_body(task),
    )
    if owed := task.node_jobs.filter(kind="merge").first():
        if owed.spec != spec.as_json():
            raise Conflict(f"Another merge of task {task.pk} is under way. Wait for it first.")
        return task.pk
    owe_job(task, spec)
    note_merge(task, MergeView(state="pending", into=given.into), actor.name)
    return task.pk


@atomically
def dismiss_merge(actor: Actor, given: Versioned) -> None:
    """A failed merge asks for an operator until it is tried again, or given up here."""
    task = lock_for_operator(actor, given)
    if not task.merge or task.merge["state"] != "failed":
        raise Conflict(f"Task {task.pk} has no failed merge.", code="wrong_phase")
    task.merge = None
    record(task, "merge_dismissed", actor.name)


def note_merge(task: Task, merge: MergeView, actor: str) -> None:
    task.merge = merge.as_json()
    kind = {"pending": "merge_requested", "failed": "merge_failed"}.get(merge.state, merge.state)
    record(task, kind, actor, merge.detail or merge.url or merge.into or "")


def _commit_message(task: Task) -> str:
    assert task.contract and task.receipt
    title, goal = (
        " ".join(task.title.split()),
        clip(task.contract.terms.goal.strip(), limits.DESCRIPTION_BYTES),
    )
    trailers = f"HeyAira-Task: {task.pk}\nHeyAira-Receipt: {task.receipt.digest}\n"
    return "\n\n".join([*dict.fromkeys([title, goal]), trailers])


def _pull_request_body(task: Task) -> str:
    assert task.contract and task.receipt and task.candidate
    terms = task.contract.terms
    rows = [f"| {_inert(c.id)} | pass | {_inert(c.description[:300])} |" for c in terms.criteria]
    table = "\n".join(["| Criterion | Result | What was checked |", "| --- | --- | --- |", *rows])
    goal = _inert(clip(terms.goal, limits.DESCRIPTION_BYTES))
    return (
        f"{goal}\n\n{table}\n\nVerified commit: {task.candidate.commit}\n\nReceipt: `{task.receipt.digest}`\n"
    )


def _inert(text: str) -> str:
    """One line that Markdown shows as it was typed."""
    return re.sub(r"([\\`*\[\]<>|#!@~&]|\b_|_\b)", r"\\\1", " ".join(text.split()))
