from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction

from workflow.models import Attempt, Node, direct
from workflow.protocol import limits
from workflow.protocol.contract import CriterionKind
from workflow.protocol.node import ClaimReply
from workflow.protocol.phases import Phase, Purpose
from workflow.protocol.reasons import Reason
from workflow.selectors.assignments import assignment_of, next_offer
from workflow.selectors.authority import lost_authority
from workflow.services.attempts import cut_short
from workflow.services.locks import lock_attempt, lock_name, now
from workflow.services.phases import move

# A command runs on the candidate, with the base's checks, at the base, and again to place blame.
_RUNS_OF_A_STEP = 5


def claim(node: Node, key: UUID) -> ClaimReply:
    """Lease the node's most urgent offer to this key, or repeat the answer that the key already won."""
    while (reply := _try_claim(node, key)) is None:
        pass
    return reply


@transaction.atomic
def _try_claim(node: Node, key: UUID) -> ClaimReply | None:
    """None if the offer that it saw was gone by the time it had the lock."""
    lock_name(f"claim:{key}")
    if won := direct.first(Attempt, "WHERE claim_key = %s", key):
        holds = won.node_id == node.pk and won.leased and (won.lease_expires_at or now()) > now()
        if not holds:
            return ClaimReply(assignment=None, spent=True)
        _start_lease(won)
        won.save(update_fields=["lease_expires_at"])
        return ClaimReply(assignment=assignment_of(won), more=True)

    attempt_id = next_offer(node)
    if attempt_id is None:
        return ClaimReply(assignment=None)
    task, attempt = lock_attempt(attempt_id)
    if attempt.outcome or attempt.claimed_at:
        return None
    if lost := lost_authority(task):
        cut_short(task, Reason.AUTHORIZATION_LOST, lost)
        return None
    _lease(attempt, key)
    target = Phase.CLAIMED if attempt.purpose == Purpose.WORK else Phase.VERIFYING
    move(task, target, f"node {node}", attempt=attempt)
    return ClaimReply(assignment=assignment_of(attempt), more=next_offer(node) is not None)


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
    direct.update(attempt)
