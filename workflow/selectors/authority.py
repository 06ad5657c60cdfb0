"""Whether a dispatch still rests on the authority that it was made with."""

from dataclasses import dataclass

from workflow.models import Task, direct
from workflow.protocol import limits
from workflow.protocol.contract import RUN_COMMAND_PREFIX
from workflow.protocol.reasons import RETRY, REVISE

_OPERATES = """
SELECT project.name FROM workflow_membership member
JOIN workflow_project project ON project.id = member.project_id
JOIN auth_user person ON person.id = member.user_id
WHERE member.project_id = %s AND member.user_id = %s
  AND person.is_active AND member.role IN ('operator', 'owner')
"""
_ALLOW_AGAIN = f"Allow it again in the node's bridge.toml, then {RETRY}; or choose another with {REVISE}."
_NAME_THE_COMMAND = (
    f"A workspace keeps only the last {limits.KEPT_COMMANDS} commands that `heyaira run` brought. Name this "
    f"one under [runtimes] in the node's bridge.toml, allow it there, and choose it with {REVISE}."
)


@dataclass(frozen=True)
class Loss:
    detail: str
    remedy: str
    """With `{id}` for the task, as in `REMEDIES`."""


def lost_authority(task: Task) -> Loss | None:
    assert task.node and task.workspace
    node = task.node
    if node.revoked_at:
        return Loss(f"Node '{node}' was revoked.", f"Choose another node with {REVISE}.")
    project = next((name for (name,) in direct.rows(_OPERATES, task.project_id, task.dispatched_by_id)), None)
    if project is None:
        detail = f"{task.dispatched_by}, who dispatched it, is no longer an operator of this project."
        return Loss(detail, f"Have an operator take it over with {RETRY}.")
    workspace = node.reported.workspace(task.workspace) if node.reported else None
    if workspace is None or workspace.project != project:
        return Loss(f"Node '{node}' no longer allows workspace '{task.workspace}'.", _ALLOW_AGAIN)
    for profile in filter(None, [task.worker, task.verifier]):
        runtime, account = profile.snapshot.runtime, profile.snapshot.account
        if runtime not in workspace.runtimes:
            remedy = _NAME_THE_COMMAND if runtime.startswith(RUN_COMMAND_PREFIX) else _ALLOW_AGAIN
            return Loss(f"Node '{node}' no longer allows runtime '{runtime}'.", remedy)
        if account not in workspace.accounts:
            return Loss(f"Node '{node}' no longer allows account '{account}'.", _ALLOW_AGAIN)
    return None
