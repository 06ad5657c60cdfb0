"""The settlement table, row by row."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.server.world import kept, ran
from workflow.decisions.settlement import Standing, Step, settle_work
from workflow.models import AccountPause, Attempt
from workflow.models.rules import Clock
from workflow.protocol import limits
from workflow.protocol.contract import Limits
from workflow.protocol.errors import BadInput, Conflict
from workflow.protocol.events import AgentExited, Ended, Failure
from workflow.services import settle

REJECTED = "e" * 40
RESET = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=2)


def failed(reason, **fields):
    return ran(exit_code=1, failure=Failure(reason=reason, detail="As the provider put it.", **fields))


@pytest.mark.parametrize(
    ("run", "ended", "outcome", "counts"),
    [
        (ran(), Ended(work=kept()), "candidate", True),
        (ran(), Ended(work=kept(changed=False)), "no_change", True),
        (ran(), Ended(work=kept(tree=REJECTED)), "no_change", True),
        (ran(), Ended(work=kept(missing_results=["out.md"])), "missing_result", True),
        (ran(), Ended(work=kept(question="Which port?")), "needs_input", False),
        (ran(), Ended(work=kept(question="Which port?", changed=False)), "needs_input", False),
        (ran(), Ended(), "settlement_failed", False),
        (None, Ended(work=kept()), "settlement_failed", False),
        (ran(exit_code=1), Ended(work=kept()), "agent_failed", True),
        (ran(exit_code=None, signal=9), Ended(work=kept()), "agent_failed", True),
        (failed("agent_idle"), Ended(work=kept()), "agent_idle", True),
        (failed("budget_exceeded"), Ended(work=kept()), "budget_exceeded", True),
        (failed("preparation_failed"), Ended(work=kept()), "preparation_failed", False),
        (failed("disk_full"), Ended(work=kept()), "disk_full", False),
        (failed("not_logged_in"), Ended(work=kept()), "not_logged_in", False),
        (failed("provider_unavailable"), Ended(work=kept()), "provider_unavailable", False),
        (failed("quota_exhausted"), Ended(work=kept()), "candidate", False),
        (failed("quota_exhausted"), Ended(work=kept(changed=False)), "quota_exhausted", False),
        (failed("quota_exhausted"), Ended(work=kept(tree=REJECTED)), "quota_exhausted", False),
        (failed("quota_exhausted"), Ended(work=kept(missing_results=["a"])), "quota_exhausted", False),
        (ran(), Ended(work=kept(), failure=Failure(reason="interrupted", detail="")), "interrupted", True),
    ],
)
def test_table(run, ended, outcome, counts):
    settlement = settle_work(True, run, ended, Standing(Limits(), rejected_tree=REJECTED))
    assert (settlement.outcome, settlement.counts) == (outcome, counts)
    assert settlement.step is (Step.VERIFY if outcome == "candidate" else Step.BLOCK)


def test_ending_in_preparation_spends_no_attempt(world):
    task = world.dispatch(limits={"max_work_attempts": 1})
    world.claim().send(Ended(failure=Failure(reason="missing_tool", detail="No make.")))
    world.sweep()
    assert world.get(task).blocker.reason == "missing_tool"
    assert world.act("retry", task).phase == "queued"


def test_task_is_running_and_settling_until_the_outcome_is_published(world):
    task = world.dispatch()
    run = world.claim().start()
    run.send(AgentExited(facts=ran(seconds=7)))
    run.send(Ended(work=kept()))
    seen = world.get(task)
    assert (seen.phase, seen.settling, seen.at_rest, seen.active_attempt.outcome) == (
        "running",
        True,
        False,
        None,
    )
    world.sweep()
    seen = world.get(task)
    assert (seen.phase, seen.settling, seen.attempts[0].duration_seconds) == (
        "awaiting_verification",
        False,
        7,
    )


def test_a_slow_worker_cannot_expire_good_work(world):
    task = world.dispatch()
    world.claim().end().expire()
    world.sweep()
    assert world.get(task).phase == "awaiting_verification"


def test_the_cap_is_hard_and_raising_it_is_a_new_revision(world):
    task = world.dispatch()
    for _ in range(2):
        world.work()
        world.verify(tests="fail")
    assert world.get(task).blocker.reason == "attempts_exhausted"
    with pytest.raises(Conflict, match="--attempts"):
        world.act("retry", task)
    world.act("retry", task, attempts=3)
    world.pin()
    briefing = world.work().assignment.briefing
    assert [entry.feedback for entry in briefing.rejected] == ["Output of tests"]
    world.verify()
    assert (world.get(task).phase, world.get(task).contract.revision) == ("done", 2)


def test_next_step_after_a_crash_on_the_last_attempt_is_one_that_works(world):
    task = world.dispatch(limits={"max_work_attempts": 1})
    world.work(ran(exit_code=1))
    assert f"heyaira retry {task} --attempts" in world.get(task).blocker.next_step


def test_correction_equal_to_the_rejected_tree_is_not_verified_again(world):
    task = world.dispatch()
    world.work(work=kept(tree=REJECTED))
    world.verify(tests="fail")
    world.work(work=kept(tree=REJECTED))
    assert world.get(task).blocker.reason == "no_change"


def test_same_tree_may_pass_under_changed_criteria(world):
    task = world.dispatch(limits={"auto_correct": False})
    world.work(work=kept(tree=REJECTED))
    world.verify(tests="fail")
    assert (world.get(task).phase, world.get(task).at_rest) == ("changes_requested", True)
    world.act("revise", task, criteria=[{"command": "make check"}])
    world.pin()
    assert world.work(work=kept(tree=REJECTED)).assignment.briefing.revised
    world.verify()
    assert world.get(task).phase == "done"


def test_answer_reaches_the_worker_with_its_question(world):
    task = world.dispatch()
    first = world.work(work=kept(question="Which port?"))
    world.act("retry", task, note="8080")
    assignment = world.claim().assignment
    assert assignment.briefing.notes == ["You asked: Which port?\nThe answer: 8080"]
    assert [work.attempt for work in assignment.earlier_work] == [first.assignment.attempt]


def test_account_out_of_quota_takes_no_offers_until_its_reset(world):
    task = world.dispatch()
    world.work(failed("quota_exhausted", resets_at=RESET), work=kept(changed=False))
    assert RESET.isoformat() in world.get(task).blocker.detail
    other = world.dispatch()
    assert world.claim() is None
    assert "quota" in world.get(other).waiting_on[0]
    world.act("retry", task, now=True)
    assert world.claim() is not None


def test_quota_pause_ends_at_its_reset(world):
    world.dispatch()
    other = world.dispatch()
    world.work(failed("quota_exhausted", resets_at=RESET), work=kept(changed=False))
    assert (AccountPause.objects.get(node=world.node).until, world.claim()) == (RESET, None)
    AccountPause.objects.update(until=Clock())
    assert "quota" not in str(world.get(other).waiting_on)
    assert world.claim().assignment.contract.task == other


def test_verifier_out_of_quota_pauses_the_account_too(world):
    task = world.dispatch()
    world.work()
    world.claim().end(failed("quota_exhausted", resets_at=RESET), verdict=None)
    world.sweep()
    assert world.get(task).blocker.reason == "quota_exhausted"
    other = world.dispatch()
    assert world.claim() is None
    assert "quota" in world.get(other).waiting_on[0]


def test_rescued_work_that_is_rejected_blocks_on_the_quota(world):
    task = world.dispatch()
    world.work(failed("quota_exhausted"))
    assert world.get(task).attempts[0].quota_rescued
    world.verify(tests="fail")
    assert world.get(task).blocker.reason == "quota_exhausted"


def test_automatic_retries_back_off_and_end(world):
    task = world.dispatch(limits={"retry_on": ["provider_unavailable"]})
    for _ in range(limits.AUTOMATIC_RETRIES):
        world.work(failed("provider_unavailable"))
        assert (world.get(task).phase, world.get(task).at_rest) == ("queued", False)
        world.age()
    world.work(failed("provider_unavailable"))
    assert world.get(task).blocker.reason == "provider_unavailable"


def test_back_off_holds_the_offer(world, monkeypatch):
    monkeypatch.setattr(limits, "RETRY_BACKOFF_SECONDS", 600)
    task = world.dispatch(limits={"retry_on": ["agent_failed"]})
    world.work(ran(exit_code=1))
    assert world.claim() is None
    assert "automatic retry" in world.get(task).waiting_on[0]
    world.age()
    world.work(ran(exit_code=1))
    assert world.get(task).phase == "blocked"  # The cap holds against automatic retries too.


@pytest.mark.parametrize("reason", ["lease_expired", "interrupted"])
def test_ambiguous_runs_are_never_retried_automatically(world, reason):
    with pytest.raises(BadInput, match="never retried automatically"):
        world.dispatch(limits={"retry_on": [reason]})


def test_settlement_that_keeps_failing_blocks_the_task(world, monkeypatch):
    task = world.dispatch()
    run = world.claim().end()
    monkeypatch.setattr(settle, "settle_work", lambda *_: 1 / 0)
    for _ in range(limits.SETTLEMENT_TRIES):
        assert world.get(task).settling
        world.sweep()
    assert world.get(task).blocker.reason == "settlement_failed"
    assert Attempt.objects.get(pk=run.assignment.attempt).commit
