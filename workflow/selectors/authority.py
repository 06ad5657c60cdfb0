"""Whether a dispatch still rests on the authority that it was made with."""

from workflow.models import Task, direct

_OPERATES = """
SELECT project.name FROM workflow_membership member
JOIN workflow_project project ON project.id = member.project_id
JOIN auth_user person ON person.id = member.user_id
WHERE member.project_id = %s AND member.user_id = %s
  AND person.is_active AND member.role IN ('operator', 'owner')
"""


def lost_authority(task: Task) -> str | None:
    """What was revoked, in words; None if nothing was."""
    assert task.node and task.workspace
    node = task.node
    if node.revoked_at:
        return f"Node '{node}' was revoked."
    project = next((name for (name,) in direct.rows(_OPERATES, task.project_id, task.dispatched_by_id)), None)
    if project is None:
        return f"{task.dispatched_by}, who dispatched it, is no longer an operator of this project."
    workspace = node.reported.workspace(task.workspace) if node.reported else None
    if workspace is None or workspace.project != project:
        return f"Node '{node}' no longer allows workspace '{task.workspace}'."
    for profile in filter(None, [task.worker, task.verifier]):
        runtime, account = profile.snapshot.runtime, profile.snapshot.account
        if runtime not in workspace.runtimes or account not in workspace.accounts:
            return f"Node '{node}' no longer allows runtime '{runtime}' with account '{account}'."
    return None
