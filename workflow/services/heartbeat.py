from datetime import timedelta

from django.conf import settings

from workflow.models import Node, direct
from workflow.protocol.node import Heartbeat, Owed
from workflow.selectors.assignments import JOBS_DUE, next_offer

_HOLDS = "node_id = %s AND outcome IS NULL AND ended_at IS NULL AND lease_expires_at > clock_timestamp()"
# One conditional UPDATE a lease: it races the reaper and a cancel, and holds no second lock meanwhile.
_RENEW = f"""
UPDATE workflow_attempt SET lease_expires_at = clock_timestamp() + %s
WHERE {_HOLDS} AND id = %s AND fence = %s RETURNING id
"""
_SEEN = f"""
UPDATE workflow_node SET last_seen_at = clock_timestamp() WHERE id = %s RETURNING
    EXISTS (SELECT FROM workflow_attempt WHERE {_HOLDS} AND sequence = 0 AND id <> ALL(%s::uuid[])),
    EXISTS (SELECT FROM workflow_nodejob {JOBS_DUE} AND id <> ALL(%s::uuid[]))
"""


def heartbeat(node: Node, beat: Heartbeat) -> Owed:
    """Renew the node's leases, and say what it is owed."""
    length = timedelta(seconds=settings.HEYAIRA_LEASE_SECONDS)
    stops = [
        lease.attempt
        for lease in beat.leases
        if not direct.rows(_RENEW, length, node.pk, lease.attempt, lease.fence)
    ]
    listed = [lease.attempt for lease in beat.leases]
    [(claim_reply_lost, jobs)] = direct.rows(_SEEN, node.pk, node.pk, listed, node.pk, beat.busy_with)
    return Owed(
        lease_seconds=settings.HEYAIRA_LEASE_SECONDS,
        report_digest=node.report_digest,
        offers=beat.free_slots > 0 and (claim_reply_lost or next_offer(node) is not None),
        stops=stops,
        jobs=jobs,
    )
