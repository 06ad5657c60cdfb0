from workflow.actor import Actor
from workflow.operations.registry import operation
from workflow.protocol import requests
from workflow.protocol.contract import ProfileSnapshot
from workflow.protocol.views import PlanView, TaskDetail
from workflow.selectors.tasks import plan_view, task_detail
from workflow.services.cancel import cancel_task
from workflow.services.create import create_task
from workflow.services.dispatch import dispatch_task
from workflow.services.merge import merge_task
from workflow.services.plans import create_plan
from workflow.services.profiles import save_profile
from workflow.services.retry import retry_task
from workflow.services.revise import revise_task
from workflow.services.update import update_task


@operation("POST", "profiles", idempotent=True, status=201)
def profile_save(actor: Actor, given: requests.SaveProfile) -> ProfileSnapshot:
    """Save an agent's configuration as a new immutable snapshot version. Needed only to choose a model,
    an account, instructions or tools: a dispatch can also name a bare runtime."""
    return save_profile(actor, given).snapshot


@operation("POST", "tasks", status=201)
def task_create(actor: Actor, given: requests.CreateTask) -> TaskDetail:
    """Create a task and, with `dispatch`, start it. An agent works on a private checkout, a separate
    verifier judges that exact commit, and the task closes by itself when every criterion passes.

    State the outcome in `goal`, with all the context that the agent needs: it sees nothing of this
    conversation. Prefer command criteria, such as {"command": "pytest -q"}, and set `fails_at_base` on one
    that must be red before the change. Add a review, {"description": "..."}, for each observable fact that no
    command can check. The goal itself and the integrity of the tests are judged without your asking.
    Then call `task_wait`. Without criteria this makes a plain to-do item that no agent runs."""
    return task_detail(actor, create_task(actor, given))


@operation("PATCH", "tasks/{task_id}", idempotent=True)
def task_update(actor: Actor, given: requests.UpdateTask) -> TaskDetail:
    """Change a title or labels, or a plain task's status. With criteria, the status cannot be set."""
    return task_detail(actor, update_task(actor, given))


@operation("POST", "tasks/{task_id}/dispatch")
def task_dispatch(actor: Actor, given: requests.DispatchTask) -> TaskDetail:
    """Start a task that was created without `dispatch`. Its contract freezes. Then call `task_wait`."""
    return task_detail(actor, dispatch_task(actor, given))


@operation("POST", "tasks/{task_id}/revise", destructive=True)
def task_revise(actor: Actor, given: requests.ReviseTask) -> TaskDetail:
    """Change the goal, criteria, limits or dispatch as a new contract revision. A running attempt is
    stopped, pending verdicts are void, and the next attempt starts from the kept work."""
    return task_detail(actor, revise_task(actor, given))


@operation("POST", "tasks/{task_id}/retry")
def task_retry(actor: Actor, given: requests.RetryTask) -> TaskDetail:
    """Go on with a blocked or rejected task from its kept work; `note` guides the worker or answers its
    question. A task that blocked in verification has the same commit verified again."""
    return task_detail(actor, retry_task(actor, given))


@operation("POST", "tasks/{task_id}/cancel", destructive=True, idempotent=True)
def task_cancel(actor: Actor, given: requests.CancelTask) -> TaskDetail:
    """Stop the task for good. Work done so far is kept in Git."""
    return task_detail(actor, cancel_task(actor, given))


@operation("POST", "tasks/{task_id}/merge", destructive=True, idempotent=True)
def task_merge(actor: Actor, given: requests.MergeTask) -> TaskDetail:
    """Merge an accepted task's verified commit into a branch of its workspace. If the branch has moved, the
    merged tree must pass the task's commands first. Then call `task_wait` and read `merge.state`."""
    return task_detail(actor, merge_task(actor, given))


@operation("POST", "plans", status=201)
def plan_create(actor: Actor, given: requests.CreatePlan) -> PlanView:
    """Create and dispatch several tasks, all or none. A task starts once those in its `after` are accepted,
    from a base that holds their commits; independent tasks run side by side."""
    return plan_view(create_plan(actor, given))
