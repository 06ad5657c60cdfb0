from bridge.daemon.leases import UNRENEWED, WITHDRAWN, Leases, work_until
from bridge.daemon.threads import spawn
from bridge.supervision.clock import now
from bridge.supervision.stop import Stop
from tests.bridge.node.assignments import assignment
from tests.harness.waiting import until
from workflow.protocol import limits


def test_work_stops_a_grace_period_before_the_lease_ends():
    assert work_until(1000, 300) < 1300 - limits.STOP_GRACE_SECONDS
    assert work_until(1000, 4) == 1003


def test_only_the_lease_that_was_not_renewed_is_stopped():
    leases, renewed, forgotten = Leases(lambda: None), Stop(), Stop()
    leases.hold(assignment(), renewed, asked_at=now() - 299)
    leases.renewed(leases.listed(), asked_at=now(), lease_seconds=300)
    leases.hold(assignment(), forgotten, asked_at=now() - 299)
    spawn("leases", leases.watch)
    assert until(lambda: forgotten.failure) == UNRENEWED
    assert renewed.failure is None
    assert len(leases.listed()) == 2


def test_a_stop_that_overtakes_its_claim_still_stops():
    leases, stop, claimed = Leases(lambda: None), Stop(), assignment()
    leases.withdraw(claimed.attempt)
    leases.hold(claimed, stop, now())
    assert (stop.failure, leases.listed()) == (WITHDRAWN, [])
