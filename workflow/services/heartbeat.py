from datetime import timedelta

from django.conf import settings
from django.db.models import Q

from workflow.models import Attempt, Node
from workflow.models.attempt import LEASED
from workflow.models.rules import Clock
from workflow.protocol.node import Heartbeat, Owed
from workflow.selectors.assignments import jobs_for, offers_for


def heartbeat(node: Node, beat: Heartbeat) -> Owed:
    """Renew the node's leases, and say what it is owed."""
    Node.objects.filter(pk=node.pk).update(last_seen_at=Clock())
    until = Clock() + timedelta(seconds=settings.HEYAIRA_LEASE_SECONDS)
    holding = Attempt.objects.filter(LEASED, node=node, lease_expires_at__gt=Clock())
    # One conditional UPDATE a lease: it races the reaper and a cancel, and holds no second lock meanwhile.
    stops = [
        lease.attempt
        for lease in beat.leases
        if not holding.filter(pk=lease.attempt, fence=lease.fence).update(lease_expires_at=until)
    ]
    reply_lost = holding.filter(Q(sequence=0) & ~Q(pk__in=[lease.attempt for lease in beat.leases]))
    return Owed(
        lease_seconds=settings.HEYAIRA_LEASE_SECONDS,
        report_digest=node.report_digest,
        offers=beat.free_slots > 0 and (offers_for(node).exists() or reply_lost.exists()),
        stops=stops,
        jobs=jobs_for(node).exclude(pk__in=beat.busy_with).exists(),
    )
