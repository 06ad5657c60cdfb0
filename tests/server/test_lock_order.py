"""Interleavings that chance rarely finds: one transaction is held open until the other waits for it."""

import pytest

from tests.server.interleaving import interleave
from workflow.models import Delivery
from workflow.protocol.access import OnNode
from workflow.protocol.errors import Conflict
from workflow.protocol.node import Enrolment
from workflow.services import enrolment
from workflow.services.locks import lock_project, lock_task
from workflow.services.settle import settle_attempt


def test_revoking_a_node_while_a_settlement_makes_the_next_offer(committed_world):
    world = committed_world
    enrolment.issue_credentials(world.node, "han_test", same_machine=False)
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
            enrolment.add_node(world.owner, OnNode(name="laptop"))

    interleave(lambda: enrolment.enroll_node(Enrolment(code=code), same_machine=False), add_again)


@pytest.mark.parametrize("removal_first", [True, False])
def test_removing_a_webhook_while_a_task_comes_to_rest(committed_world, removal_first):
    world = committed_world
    task, webhook = world.dispatch(), world.call("webhook_add", url="https://hooks.example/").id
    acts = [lambda: world.act("cancel", task), lambda: world.call("webhook_remove", webhook_id=webhook)]
    interleave(*(acts[::-1] if removal_first else acts))
    assert (world.get(task).phase, Delivery.objects.exists()) == ("cancelled", False)


def test_replayed_claim_does_not_hand_out_an_attempt_that_is_being_cancelled(committed_world):
    world = committed_world
    task = world.dispatch()
    key = world.claim().key
    assert interleave(lambda: world.act("cancel", task), lambda: world.claim(key)) is None
