"""One announcement each time a task comes to rest. Its subscribers are rows, owed until they are served."""

from uuid import uuid4

from workflow.doorbells import ServerJob, ring_node, ring_worker
from workflow.models import Announcement, Delivery, NodeJob, Task, Webhook, batch, direct
from workflow.protocol.jobs import Announce, Merge, Pin
from workflow.protocol.node import Bell
from workflow.selectors.attempts import attempts_so_far
from workflow.selectors.tasks import rows_of


def announce(task: Task) -> None:
    announcement_id = uuid4()
    [row] = rows_of([task])
    receipt = task.receipt
    payload = {
        "id": str(announcement_id),
        "type": f"task.{task.phase}",
        "timestamp": task.last_event_at.isoformat(),
        "data": row.as_json() | {"receipt": {"digest": receipt.digest} if receipt else None},
    }
    batch.add(Announcement(id=announcement_id, task=task, sequence=task.history_length, payload=payload))
    # A webhook that is being removed goes before we look, or after our deliveries are there to go with it.
    for webhook in direct.select(Webhook, "WHERE project_id = %s FOR KEY SHARE", task.project_id):
        delivery = Delivery.objects.create(announcement_id=announcement_id, webhook=webhook)
        ring_worker(ServerJob.DELIVER, delivery.pk)

    if task.node and task.workspace and not task.node.revoked_at:
        spec = Announce(
            announcement=announcement_id,
            project=row.project,
            workspace=task.workspace,
            phase=str(task.phase),
            candidate=row.candidate.sha if row.candidate else None,
            branch=task.branch,
            attempts=[attempt for attempt, _ in attempts_so_far(task)],
            handover=task.handover,
            receipt=receipt.envelope if receipt else None,
            payload=payload,
        )
        owe_job(task, spec)


def owe_job(task: Task, spec: Pin | Merge | Announce) -> None:
    assert task.node_id is not None
    job = NodeJob(node_id=task.node_id, task=task, kind=spec.kind, spec=spec.as_json())
    batch.add(job)
    ring_node(task.node_id, Bell.JOB, job.pk)
