"""Messages that only say "look": each follows a commit and carries an id. Losing one costs time alone."""

from enum import StrEnum
from functools import partial
from uuid import UUID

from celery import current_app

from workflow.models import direct
from workflow.protocol.node import Bell, queue_of
from workflow.redis_line import after_commit

CHANNEL = "heyaira"
SERVER_QUEUE = "heyaira"


class ServerJob(StrEnum):
    SETTLE = "workflow.settle"
    ADVANCE_DEPENDENTS = "workflow.advance_dependents"
    RING_OFFER = "workflow.ring_offer"
    DELIVER = "workflow.deliver"


def notify(*topics: str) -> None:
    """Wake the web processes' waiters on these topics. Postgres sends it with the commit."""
    sql, parameters = notifying(*topics)
    direct.rows(sql, *parameters)


def notifying(*topics: str) -> direct.Statement:
    return "SELECT pg_notify(%s, %s)", [CHANNEL, " ".join(topics)]


def ring_node(node_id: UUID, bell: Bell, subject: UUID) -> None:
    notify(f"node:{node_id}")
    after_commit(partial(_send, bell, str(subject), queue_of(node_id), None))


def ring_worker(job: ServerJob, subject: UUID | int, after_seconds: float | None = None) -> None:
    after_commit(partial(_send, job, str(subject), SERVER_QUEUE, after_seconds))


def _send(name: StrEnum, subject: str, queue: str, countdown: float | None) -> None:
    current_app.send_task(name.value, [subject], queue=queue, countdown=countdown, ignore_result=True)
