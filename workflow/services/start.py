"""From a recorded dispatch to a frozen contract and its first offer."""

import re

from django.utils.text import slugify

from workflow import models
from workflow.decisions.criteria import frozen_criteria
from workflow.models import Task, direct
from workflow.protocol.contract import Contract
from workflow.protocol.events import Failure
from workflow.protocol.guarded import DEFAULT_GUARDED
from workflow.protocol.jobs import Parent, Pin, Pinned
from workflow.protocol.node import policy_digest
from workflow.protocol.phases import Phase, Purpose, Status
from workflow.protocol.reasons import Reason
from workflow.services.announce import owe_job
from workflow.services.attempts import offer
from workflow.services.phases import block
from workflow.services.revocation import block_if_unauthorized

_PARENTS = """
SELECT parent.id, parent.phase, parent.workspace, candidate.commit FROM workflow_task_parents edge
JOIN workflow_task parent ON parent.id = edge.to_task_id
LEFT JOIN workflow_attempt candidate ON candidate.id = parent.candidate_id
WHERE edge.from_task_id = %s ORDER BY parent.id
"""


def start_if_due(task: Task) -> None:
    """For a locked, waiting task: go on waiting, block on a parent, ask the node for commits, or freeze."""
    parents = direct.rows(_PARENTS, task.pk)
    for parent, phase, _, _ in parents:
        if Phase(phase).status is Status.BLOCKED:
            block(task, Failure(reason=Reason.DEPENDENCY_UNMET, detail=f"Task {parent} is {phase}."))
            return
    if any(phase != Phase.DONE for _, phase, _, _ in parents):
        return
    if pinned := None if parents else _pinned_already(task):
        freeze(task, pinned)
    elif not direct.rows("SELECT 1 FROM workflow_nodejob WHERE task_id = %s AND kind = 'pin'", task.pk):
        # A parent in another repository sets the order, but has no commit to give.
        same = [Parent(task=pk, commit=commit) for pk, _, where, commit in parents if where == task.workspace]
        owe_job(task, _pin(task, same))


def freeze(task: Task, pinned: Pinned) -> None:
    assert task.node and task.workspace and task.worker
    if block_if_unauthorized(task):
        return
    asked = task.asked
    earlier = direct.first(models.Contract, "WHERE task_id = %s ORDER BY revision DESC LIMIT 1", task.pk)
    terms = Contract(
        task=task.pk,
        task_version=task.version,
        revision=earlier.revision + 1 if earlier else 1,
        project=task.project.name,
        goal=task.goal,
        documents=asked.documents,
        criteria=frozen_criteria(asked, pinned.held_out, has_verifier=task.verifier is not None),
        node=task.node.name,
        workspace=task.workspace,
        workdir=asked.workdir,
        base=pinned.base,
        branch=earlier.terms.branch if earlier else _branch_for(task),
        worker=task.worker.snapshot,
        verifier=task.verifier.snapshot if task.verifier else None,
        guarded=DEFAULT_GUARDED if asked.guarded is None else asked.guarded,
        protected=asked.protected,
        result_files=asked.result_files,
        limits=asked.limits,
        policy=pinned.policy,
    )
    task.pinned_base = terms.base
    task.contract = direct.insert(
        models.Contract(
            task=task, revision=terms.revision, digest=terms.digest, base=terms.base, content=terms.as_json()
        )
    )
    offer(task, Purpose.WORK, detail=f"Contract revision {terms.revision} is frozen.")


def _pinned_already(task: Task) -> Pinned | None:
    """A first dispatch from a whole commit id, with nothing else to resolve, need not ask the node."""
    if not task.base or not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", task.base):
        return None
    if _held_out(task) or task.pinned_base:
        return None
    policy = reported_policy(task)
    return Pinned(base=task.base, held_out={}, policy=policy) if policy else None


def reported_policy(task: Task) -> str | None:
    """The digest that a contract would freeze now, by the node's last report."""
    assert task.node and task.node.reported and task.workspace
    report = task.node.reported
    workspace = report.workspace(task.workspace)
    runtimes = [report.runtime(p.snapshot.runtime) if p else None for p in (task.worker, task.verifier)]
    if workspace is None:
        return None
    return policy_digest(workspace.settings_digest, [r.command_digest if r else None for r in runtimes])


def _pin(task: Task, parents: list[Parent]) -> Pin:
    assert task.workspace and task.worker
    return Pin(
        project=task.project.name,
        workspace=task.workspace,
        base=task.pinned_base or task.base,
        parents=parents,
        held_out=_held_out(task),
        worker=task.worker.snapshot,
        verifier=task.verifier.snapshot if task.verifier else None,
        handover=task.handover,
    )


def _held_out(task: Task) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for files in filter(None, [criterion.held_out for criterion in task.asked.criteria]):
        paths.setdefault(files.ref, []).extend(files.paths)
    return paths


def _branch_for(task: Task) -> str:
    return f"heyaira/{task.pk}-{slugify(task.title)[:40]}".rstrip("-")
