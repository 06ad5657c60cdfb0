"""Claims, ordered events, leases and the server's deadlines."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.test import override_settings

from tests.server.world import World, kept, ran
from workflow.models import Attempt, AttemptEvent, Node
from workflow.models.rules import Clock
from workflow.protocol import limits
from workflow.protocol.errors import Conflict, NotFound
from workflow.protocol.events import AgentExited, Ended, Event, Log
from workflow.protocol.node import Abandonment, EventBatch, Heartbeat, Lease
from workflow.services import settle
from workflow.services.claim import claim
from workflow.services.events import abandon, take_events
from workflow.services.heartbeat import heartbeat
from workflow.services.reaper import give_up_on_node
from workflow.services.retention import prune

LINE = Log(stream="agent", text="Reading.\n")


def beat(world, *runs):
    leases = [Lease(attempt=run.assignment.attempt, fence=run.assignment.fence) for run in runs]
    return heartbeat(world.node, Heartbeat(leases=leases, free_slots=1))


def test_replayed_claim_returns_the_first_answer_and_takes_no_other_offer(world):
    world.dispatch(), world.dispatch()
    run = world.claim()
    assert world.claim(run.key).assignment == run.assignment
    run.start()
    assert claim(world.node, run.key).spent  # As from a node that was restored from a snapshot.


def test_heartbeat_tells_of_a_claim_whose_reply_was_lost(world):
    world.dispatch()
    assert beat(world).offers
    run = world.claim()
    assert (beat(world).offers, beat(world, run).offers) == (True, False)


def test_heartbeat_advances_the_lease_that_it_names(world):
    world.dispatch(), world.dispatch()
    named, other = world.claim().start(), world.claim().start()
    before = dict(Attempt.objects.values_list("pk", "lease_expires_at"))
    beat(world, named)
    after = dict(Attempt.objects.values_list("pk", "lease_expires_at"))
    assert after[named.assignment.attempt] > before[named.assignment.attempt]
    assert after[other.assignment.attempt] == before[other.assignment.attempt]


def test_task_shows_when_it_last_logged_and_the_observed_model(world):
    task = world.dispatch()
    run = world.claim().start()
    before = world.get(task)
    run.send(LINE)
    assert world.get(task).last_event_at > before.last_event_at
    run.end(ran(model="small-2"))
    assert (before.attempts[0].model, world.get(task).attempts[0].model) == (None, "small-2")


def test_verification_goes_before_older_work(world):
    world.dispatch(), world.dispatch()
    world.work()
    assert world.claim().assignment.purpose == "verify"


def test_new_work_does_not_overtake_a_verification_whose_settlement_is_on_its_way(world):
    first, _ = world.dispatch(), world.dispatch()
    world.claim().end()
    reply = claim(world.node, uuid4())
    assert (reply.assignment.purpose, reply.assignment.contract.task, reply.more) == ("verify", first, True)
    assert not claim(world.node, uuid4()).more


def test_settlement_that_fails_holds_up_no_claim(world, monkeypatch):
    _, second = world.dispatch(), world.dispatch()
    run = world.claim().end()
    monkeypatch.setattr(settle, "settle_work", lambda *_: 1 / 0)
    assert world.claim().assignment.contract.task == second
    assert Attempt.objects.get(pk=run.assignment.attempt).outcome is None


def test_replay_changes_nothing_and_a_gap_or_contradiction_is_refused(world):
    task = world.dispatch()
    run = world.claim().start()
    run.send(LINE)
    before = world.get(task)
    assert run.deliver(run.sent).sequence == 3
    assert world.get(task) == before
    with pytest.raises(Conflict, match="expected 4"):
        run.deliver([Event(sequence=5, body=LINE)])
    with pytest.raises(Conflict, match="other content"):
        run.deliver([Event(sequence=3, body=Log(stream="agent", text="Else.\n"))])
    assert [chunk.text for chunk in world.act("log", task).chunks] == ["Reading.\n"]


def test_events_need_the_attempts_own_node_and_fence(world):
    world.dispatch()
    attempt = world.claim().assignment.attempt
    with pytest.raises(NotFound):
        take_events(World().node, attempt, EventBatch(fence=1, events=[]))
    with pytest.raises(Conflict, match="fence"):
        take_events(world.node, attempt, EventBatch(fence=2, events=[]))


@pytest.mark.parametrize("swept", [True, False])
def test_events_after_the_lease_are_kept_and_move_nothing(world, swept):
    task = world.dispatch()
    run = world.claim().start()
    run.expire()
    assert beat(world, run).stops == [run.assignment.attempt]
    if swept:
        world.sweep()
    work = kept()
    run.end(work=work)
    world.sweep()
    seen = world.get(task)
    assert (seen.blocker.reason, seen.candidate, seen.attempts[0].commit) == (
        "lease_expired",
        None,
        work.commit,
    )


def test_node_that_dies_while_settling_is_named_as_such(world):
    task = world.dispatch()
    run = world.claim().start()
    run.send(AgentExited(facts=ran()))
    run.expire()
    world.sweep()
    assert "while settling" in world.get(task).blocker.detail


@pytest.mark.parametrize(("exited", "reason"), [(False, "deadline_exceeded"), (True, "settlement_failed")])
def test_hard_cap_holds_although_the_lease_is_renewed(world, exited, reason):
    task = world.dispatch()
    run = world.claim().start()
    if exited:
        run.send(AgentExited(facts=ran()))
    Attempt.objects.filter(task=task).update(deadline_at=Clock())
    assert beat(world, run).stops == []
    world.sweep()
    assert world.get(task).blocker.reason == reason


def test_silent_node_blocks_its_offers_pins_and_merges(world, monkeypatch):
    merged = world.dispatch()
    world.accept()
    world.act("merge", merged)
    offered, unpinned = world.dispatch(), world.dispatch(dispatch={"base": "main"})
    world.sweep()
    assert [world.get(task).at_rest for task in (offered, unpinned)] == [False, False]
    monkeypatch.setattr(limits, "HEARTBEAT_SECONDS", 0)
    Node.objects.update(last_seen_at=Clock() - timedelta(days=1))
    with override_settings(HEYAIRA_LEASE_SECONDS=0):
        world.sweep()
    assert {world.get(task).blocker.reason for task in (offered, unpinned)} == {"node_unavailable"}
    assert world.get(merged).merge.state == "failed"


def test_refused_event_blocks_its_own_task_and_keeps_the_work(world):
    task = world.dispatch()
    run = world.claim().start()
    abandon(world.node, run.assignment.attempt, Abandonment(fence=1, detail="Too odd.", commit="a" * 40))
    seen = world.get(task)
    assert (seen.blocker.reason, seen.attempts[0].commit) == ("settlement_failed", "a" * 40)


def test_cancel_while_settling_wins(world):
    task = world.dispatch()
    run = world.claim().start()
    run.send(AgentExited(facts=ran()), Ended(work=kept()))
    world.act("cancel", task)
    world.sweep()
    seen = world.get(task)
    assert (seen.phase, seen.status, [a.outcome for a in seen.attempts]) == (
        "cancelled",
        "blocked",
        ["cancelled"],
    )


@override_settings(HEYAIRA_LOG_RETENTION_DAYS=0)
def test_retention_drops_old_excerpts_of_finished_tasks_only(world):
    done = world.dispatch()
    world.accept()
    blocked = world.dispatch()
    world.work(ran(exit_code=1))
    history = world.act("history", done)
    prune()
    assert set(AttemptEvent.objects.values_list("task", flat=True)) == {blocked}
    assert (world.act("history", done), world.get(done).receipt is not None) == (history, True)


def test_node_that_came_back_since_the_sweep_looked_is_not_given_up(world):
    task = world.dispatch()
    give_up_on_node(task)
    assert world.get(task).phase == "queued"
