"""Real races: two connections, released together."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from uuid import uuid4

from django.db import connection

from workflow.models import Announcement, Receipt, Task
from workflow.protocol.errors import Conflict
from workflow.services.settle import settle_attempt

ROUNDS = 8


def race(*calls):
    barrier = Barrier(len(calls))

    def run(call):
        connection.ensure_connection()
        barrier.wait()
        try:
            return call()
        except Conflict as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def at_the_verdict(world):
    task = world.dispatch()
    world.work()
    attempt = world.claim().end().assignment.attempt
    return task, lambda: settle_attempt(attempt)


def test_of_two_claims_one_wins(committed_world):
    for _ in range(ROUNDS):
        committed_world.dispatch()
        assert sum(run is not None for run in race(committed_world.claim, committed_world.claim)) == 1


def test_doubled_claim_wins_one_offer(committed_world):
    world = committed_world
    for _ in range(ROUNDS):
        world.dispatch(), world.dispatch()
        key = uuid4()
        first, second = race(*[lambda key=key: world.claim(key)] * 2)
        assert first.assignment.attempt == second.assignment.attempt


def test_doubled_creation_makes_one_task(committed_world):
    for number in range(ROUNDS):
        first, second = race(
            *[lambda number=number: committed_world.dispatch(idempotency_key=str(number))] * 2
        )
        assert (first, Task.objects.count()) == (second, number + 1)


def test_doubled_acceptance_makes_one_receipt(committed_world):
    for _ in range(ROUNDS):
        task, accept = at_the_verdict(committed_world)
        race(accept, accept)
        assert [model.objects.filter(task=task).count() for model in (Receipt, Announcement)] == [1, 1]


def test_cancel_against_accept(committed_world):
    world = committed_world
    for _ in range(ROUNDS):
        task, accept = at_the_verdict(world)
        cancelled, _ = race(lambda task=task: world.act("cancel", task), accept)
        seen = world.get(task)
        expected = (
            ("done", "verdict", True)
            if isinstance(cancelled, Conflict)
            else ("cancelled", "cancelled", False)
        )
        assert (seen.phase, seen.attempts[-1].outcome, Receipt.objects.filter(task=task).exists()) == expected
        assert Announcement.objects.filter(task=task).count() == 1


def test_revise_against_verdict(committed_world):
    world = committed_world
    for _ in range(ROUNDS):
        task, accept = at_the_verdict(world)
        revised, _ = race(lambda task=task: world.act("revise", task, goal="Another goal."), accept)
        seen = world.get(task)
        expected = (
            ("done", "Add the numbers.") if isinstance(revised, Conflict) else ("ready", "Another goal.")
        )
        assert (seen.phase, seen.goal) == expected
