"""Excerpts go once they are old; they stay whole in Git on the node. Contracts, history and receipts stay."""

from datetime import timedelta

from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from workflow.models import (
    Attempt,
    AttemptEvent,
    Delivery,
    DiffFile,
    IdempotencyKey,
    LoginLink,
    NodeJob,
    direct,
)
from workflow.models.batch import now
from workflow.protocol import limits
from workflow.protocol.phases import FINAL
from workflow.services.connections import forget_unused_clients

# Rows that a transaction holds stay for the next time: waiting for them could deadlock.
_GATHER_TALLIES = """
WITH taken AS (
    DELETE FROM workflow_tasktally
    WHERE id IN (SELECT id FROM workflow_tasktally WHERE writer <> 0 FOR UPDATE SKIP LOCKED) RETURNING *
)
INSERT INTO workflow_tasktally AS tally (project_id, status, phase, writer, tasks)
SELECT project_id, status, phase, 0, sum(tasks) FROM taken GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
ON CONFLICT (project_id, status, phase, writer) DO UPDATE SET tasks = tally.tasks + excluded.tasks
"""


def prune() -> bool:
    """Removes one bounded batch. Returns whether there may be more."""
    moment = now()
    cutoff = moment - timedelta(days=settings.HEYAIRA_LOG_RETENTION_DAYS)
    old = Attempt.objects.filter(excerpts_kept=True, completed_at__lt=cutoff, task__phase__in=FINAL)
    batch = list(old.values_list("pk", flat=True)[: limits.SWEEP_ROWS])
    with transaction.atomic():
        AttemptEvent.objects.filter(attempt__in=batch).delete()
        DiffFile.objects.filter(attempt__in=batch).delete()
        Attempt.objects.filter(pk__in=batch).update(excerpts_kept=False)
    if len(batch) == limits.SWEEP_ROWS:
        return True
    # Delivered or given up, by the time of the last try.
    Delivery.objects.filter(due_at=None, **{"log__-1__at__lt": cutoff.isoformat()}).delete()
    IdempotencyKey.objects.filter(
        created_at__lt=moment - timedelta(seconds=limits.IDEMPOTENCY_SECONDS)
    ).delete()
    NodeJob.objects.filter(
        node__revoked_at__isnull=False, kind="announce"
    ).delete()  # Made as it was revoked.
    direct.rows(_GATHER_TALLIES)
    LoginLink.objects.filter(expires_at__lt=moment).delete()
    call_command("clearsessions")
    forget_unused_clients()
    return False
