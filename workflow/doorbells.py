"""Messages that only say "look": each follows a commit and carries an id. Losing one costs time alone."""

from enum import StrEnum
from functools import partial
from uuid import UUID

from celery import current_app

from workflow.models.batch import notify
from workflow.protocol.node import Bell, queue_of
from workflow.redis_line import after_commit

SERVER_QUEUE = "heyaira"


class ServerJob(StrEnum):
    SETTLE = "workflow.settle"
    ADVANCE_DEPENDENTS = "workflow.advance_dependents"
    RING_OFFER = "workflow.ring_offer"
    DELIVER = "workflow.deliver"


def ring_node(node_id: UUID, bell: Bell, subject: UUID) -> None:
    notify(f"node:{node_id}")
    after_commit(partial(_send, bell, str(subject), queue_of(node_id), None))


def ring_worker(job: ServerJob, subject: UUID | int, after_seconds: float | None = None) -> None:
    after_commit(partial(_send, job, str(subject), SERVER_QUEUE, after_seconds))


def _send(name: StrEnum, subject: str, queue: str, countdown: float | None) -> None:
    current_app.send_task(name.value, [subject], queue=queue, countdown=countdown, ignore_result=True)
