from workflow.actor import Actor
from workflow.protocol.errors import Conflict
from workflow.protocol.requests import UpdateTask
from workflow.services.history import record
from workflow.services.locks import lock_for_operator
from workflow.services.search import index_words
from workflow.services.transactions import atomically


@atomically
def update_task(actor: Actor, given: UpdateTask) -> int:
    task = lock_for_operator(actor, given)
    if given.status and task.phase:
        message = (
            f"Task {task.pk} has criteria, so its status follows from verification. "
            "Dispatch, retry, revise or cancel it instead."
        )
        raise Conflict(message, code="managed_status", field="status")
    wanted = {"title": (given.title or "").strip() or None, "labels": given.labels, "status": given.status}
    changes = {name: value for name, value in wanted.items() if value not in (None, getattr(task, name))}
    if changes:
        for name, value in changes.items():
            setattr(task, name, value)
        if "title" in changes:
            index_words(task)
        task.version += 1
        record(task, "updated", actor.name, ", ".join(changes))
    return task.pk
