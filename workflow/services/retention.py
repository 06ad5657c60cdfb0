"""Excerpts go once they are old; they stay whole in Git on the node. Contracts, history and receipts stay."""

from datetime import timedelta

from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from workflow.models import Attempt, AttemptEvent, Delivery, DiffFile, LoginLink
from workflow.protocol import limits
from workflow.protocol.phases import FINAL
from workflow.services.connections import forget_unused_clients
from workflow.services.locks import now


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
    Delivery.objects.filter(delivered_at__lt=cutoff).delete()
    LoginLink.objects.filter(expires_at__lt=moment).delete()
    call_command("clearsessions")
    forget_unused_clients()
    return False
