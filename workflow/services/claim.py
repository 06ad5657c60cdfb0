from datetime import timedelta
from uuid import UUID

from django.conf import settings

from workflow.models import Attempt, Node, batch, direct
from workflow.models.batch import now
from workflow.protocol import limits
from workflow.protocol.contract import CriterionKind
from workflow.protocol.node import ClaimReply
from workflow.protocol.phases import Phase, Purpose
from workflow.selectors.assignments import assignment_of, next_offer
from workflow.services.locks import lock_attempt, lock_name
from workflow.services.phases import move
from workflow.services.revocation import block_if_unauthorized
from workflow.services.settle import settle_attempt
from workflow.services.transactions import atomically

# A command runs on the candidate, with the base's checks, at the base, and again to place blame.
_RUNS_OF_A_STEP = 5


def claim(node: Node, key: UUID) -> ClaimReply:
    """Lease the node's most urgent offer to this key, or repeat the answer that the key already won."""
    while (reply := _try_claim(node, key)) is None:
        pass
    return reply


@atomically
def _try_claim(node: Node, key: UUID) -> ClaimReply | None:
    """None if the offers have changed since it looked."""
    lock_name(f"claim:{key}")
    for (won,) in direct.rows("SELECT id FROM workflow_attempt WHERE claim_key = %s", key):
        return _repeat(node, won)

    offer = next_offer(node)
    if offer is None:
        return ClaimReply(assignment=None)
    if offer.overtakes:
        # A node claims as soon as its last event is stored, and so is always ahead of the settlement job.
        settle_attempt(offer.overtakes)
        return None
    task, attempt = lock_attempt(offer.attempt)
    if attempt.outcome or attempt.claimed_at or block_if_unauthorized(task):
        return None
    _lease(attempt, key)
    target = Phase.CLAIMED if attempt.purpose == Purpose.WORK else Phase.VERIFYING
    move(task, target, f"node {node}", attempt=attempt)
    return ClaimReply(assignment=assignment_of(attempt), more=next_offer(node) is not None)


def _repeat(node: Node, attempt_id: UUID) -> ClaimReply:
    _, attempt = lock_attempt(attempt_id)
    assert attempt.lease_expires_at
    # An event proves that the first answer arrived. A node that has forgotten since must not run it again.
    unheard = attempt.node_id == node.pk and attempt.leased and attempt.sequence == 0
    if not unheard or attempt.lease_expires_at <= now():
        return ClaimReply(assignment=None, spent=True)
    _start_lease(attempt)
    batch.update(attempt)
    return ClaimReply(assignment=assignment_of(attempt), more=True)


def _start_lease(attempt: Attempt) -> None:
    attempt.lease_expires_at = now() + timedelta(seconds=settings.HEYAIRA_LEASE_SECONDS)


def _lease(attempt: Attempt, key: UUID) -> None:
    terms = attempt.contract.terms
    steps = limits.PREPARATION_SECONDS
    if attempt.purpose == Purpose.VERIFY:
        commands = len(terms.criteria_of(CriterionKind.COMMAND))
        steps = _RUNS_OF_A_STEP * (steps + commands * terms.limits.check_seconds)
    attempt.claim_key, attempt.claimed_at = key, now()
    attempt.deadline_at = attempt.claimed_at + timedelta(
        seconds=steps + terms.limits.max_seconds + limits.SETTLEMENT_SECONDS
    )
    _start_lease(attempt)
    batch.update(attempt)
