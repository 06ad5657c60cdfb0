"""The worker's doors: Celery jobs, and the sweep that covers for their messages."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

from celery import shared_task
from django.conf import settings
from django.db import connection

from workflow import broker
from workflow.doorbells import ServerJob, ring_node
from workflow.models import Attempt, Delivery
from workflow.outbound.couriers import Couriers
from workflow.protocol import limits
from workflow.protocol.node import Bell
from workflow.services.deliver import try_delivery
from workflow.services.dependencies import advance_dependents
from workflow.services.retention import prune
from workflow.services.settle import settle_attempt
from workflow.services.sweep import sweep

logger = logging.getLogger(__name__)

_HOUSEKEEPING_SECONDS = 3600


@contextmanager
def _borrowed_connection() -> Iterator[None]:
    try:
        yield
    finally:
        connection.close()


_couriers = Couriers(_borrowed_connection()(try_delivery))


def _job(name: ServerJob) -> Callable[[Callable[[str], None]], object]:
    return lambda function: shared_task(name=name.value)(_borrowed_connection()(function))


@_job(ServerJob.SETTLE)
def settle(attempt_id: str) -> None:
    settle_attempt(UUID(attempt_id))


@_job(ServerJob.ADVANCE_DEPENDENTS)
def advance(task_id: str) -> None:
    advance_dependents(int(task_id))


@_job(ServerJob.RING_OFFER)
def ring_offer(attempt_id: str) -> None:
    attempt = Attempt.objects.only("node").get(pk=attempt_id)
    ring_node(attempt.node_id, Bell.OFFER, attempt.pk)


@_job(ServerJob.DELIVER)
def deliver(delivery_id: str) -> None:
    for row, webhook in Delivery.objects.filter(pk=int(delivery_id)).values_list("pk", "webhook_id"):
        _couriers.hand(webhook, row)


def sweep_until(stopping: threading.Event) -> None:
    """A thread of the worker, not a Celery job: it has to run when Redis does not."""
    interval = min(limits.SWEEP_SECONDS, settings.HEYAIRA_LEASE_SECONDS / 4)
    housekeeping_due = 0.0
    while not stopping.is_set():
        try:
            with _borrowed_connection():
                broker.sync_node_users()
                sweep()
                if time.monotonic() > housekeeping_due and not prune():
                    housekeeping_due = time.monotonic() + _HOUSEKEEPING_SECONDS
                    broker.trim_queues()
        except Exception:
            logger.exception("The sweep failed, and runs again in %s s", interval)
        stopping.wait(interval)
