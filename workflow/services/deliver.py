"""One try at one delivery. Its failure never changes a status."""

from datetime import timedelta

from django.db import connection

from workflow.doorbells import ServerJob, ring_worker
from workflow.models import Delivery
from workflow.models.batch import now
from workflow.models.rules import Clock
from workflow.outbound.subscribers import send
from workflow.protocol import limits


def try_delivery(delivery_id: int) -> None:
    row = Delivery.objects.filter(pk=delivery_id)
    # Of two workers, only one moves the due time. If it dies, the delivery falls due again.
    held_until = Clock() + timedelta(seconds=3 * limits.DELIVERY_SECONDS)
    if not row.filter(due_at__lte=Clock()).update(due_at=held_until):
        return
    delivery = row.select_related("webhook", "announcement").first()
    if delivery is None:  # Its webhook was removed just now.
        return
    if not connection.in_atomic_block:
        connection.close()  # Back to the pool while the subscriber takes its time.
    answer = send(delivery.webhook, delivery.announcement.payload)

    moment = now()
    log = [*delivery.log, {"at": moment.isoformat(), "answer": answer.words}]
    if answer.accepted or len(log) >= limits.DELIVERY_TRIES:
        row.update(log=log, due_at=None, delivered_at=moment if answer.accepted else None)
        return
    delay = 3 ** (len(log) - 1)
    row.update(log=log, due_at=moment + timedelta(seconds=delay))
    if delay < 2 * limits.SWEEP_SECONDS:
        ring_worker(ServerJob.DELIVER, delivery_id, after_seconds=delay)
