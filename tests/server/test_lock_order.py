"""Interleavings that chance rarely finds: one transaction is held open until the other waits for it."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from workflow.protocol.access import OnNode
from workflow.protocol.errors import Conflict
from workflow.services import nodes
from workflow.services.locks import lock_project, lock_task
from workflow.services.settle import settle_attempt


def _on_own_connection(call):
    try:
        return call()
    finally:
        connection.close()


def _someone_waits_for_us():
    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.rowcount > 0


def interleave(first, other, then=lambda: None):
    """`first` and `then` share a transaction; `other` runs between them as far as it can. Its result."""
    with ThreadPoolExecutor(1) as thread:
        with transaction.atomic():
            first()
            future = thread.submit(_on_own_connection, other)
            while not (future.done() or _someone_waits_for_us()):
                time.sleep(0.01)
            then()
        return future.result()


def test_revoking_a_node_while_a_settlement_makes_the_next_offer(committed_world):
    world = committed_world
    nodes.issue_credentials(world.node, same_machine=False)
    task = world.dispatch()
    attempt, name = world.claim().end().assignment.attempt, world.node.name
    interleave(lambda: settle_attempt(attempt), lambda: world.call("node_revoke", name=name))
    assert [each.outcome for each in world.get(task).attempts] == ["candidate", "authorization_lost"]


def test_revocation_while_a_revision_reaches_for_an_older_dependent(committed_world):
    world = committed_world
    child, parent = world.dispatch(), world.dispatch()
    world.act("revise", child, dispatch={"after": [parent]})
    interleave(
        lambda: (lock_project(world.project.pk), lock_task(parent)),
        lambda: world.report(accounts=["another"]),
        lambda: world.act("revise", parent, goal="Another goal."),
    )
    assert {world.get(task).blocker.reason for task in (child, parent)} == {"authorization_lost"}


def test_dependent_of_a_parent_being_accepted_needs_no_sweep(committed_world):
    world = committed_world
    parent = world.dispatch()
    world.work()
    attempt = world.claim().end().assignment.attempt
    child = interleave(lambda: settle_attempt(attempt), lambda: world.dispatch(after=[parent]))
    world.pin()
    assert world.get(child).phase == "queued"


def test_new_code_does_not_undo_an_enrolment(committed_world):
    world = committed_world
    code = world.call("node_add", name="laptop").code

    def add_again():
        with pytest.raises(Conflict, match="already"):
            nodes.add_node(world.owner, OnNode(name="laptop"))

    interleave(lambda: nodes.enroll_node(code, same_machine=False), add_again)
