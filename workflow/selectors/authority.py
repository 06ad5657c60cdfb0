"""Whether a dispatch still rests on the authority that it was made with."""

from workflow.models import Membership, Task
from workflow.protocol.access import Role


def lost_authority(task: Task) -> str | None:
    """What was revoked, in words; None if nothing was."""
    assert task.node and task.workspace
    node = task.node
    if node.revoked_at:
        return f"Node '{node}' was revoked."
    projects = Membership.objects.filter(
        project_id=task.project_id,
        user_id=task.dispatched_by_id or 0,
        user__is_active=True,
        role__in=[Role.OPERATOR, Role.OWNER],
    ).values_list("project__name", flat=True)
    project = projects.first()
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
