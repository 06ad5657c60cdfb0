"""Revoking a node, an account or an operator stops the attempt and prevents acceptance."""

import pytest

from tests.server.factories import UserFactory
from workflow.actor import Actor
from workflow.models import Membership
from workflow.protocol.errors import Conflict
from workflow.services.nodes import take_report


def disable(world, operator):
    world.call("user_disable", Actor.of(UserFactory(is_superuser=True)), name=operator.name)


REVOCATIONS = {
    "node": lambda world, _: world.call("node_revoke", name=world.node.name),
    "account": lambda world, _: world.report(accounts=["another"]),
    "workspace": lambda world, _: world.report(project="another"),
    "membership": lambda world, operator: world.call("member_remove", user=operator.name),
    "role": lambda world, operator: world.call("member_set", user=operator.name, role="viewer"),
    "user": disable,
    "behind the services' back": lambda _, operator: Membership.objects.filter(user=operator.user).delete(),
}


@pytest.mark.parametrize("revoke", REVOCATIONS.values(), ids=REVOCATIONS)
def test_passing_verdict_is_not_accepted(world, revoke):
    operator = world.member()
    task = world.dispatch(operator)
    world.work()
    world.claim().end()
    revoke(world, operator)
    world.sweep()
    assert (world.get(task).blocker.reason, world.get(task).receipt) == ("authorization_lost", None)


@pytest.mark.parametrize("lost", ["membership", "user"])
def test_running_attempt_is_stopped_and_another_operator_takes_over(world, lost):
    operator = world.member()
    task = world.dispatch(operator)
    world.claim().start()
    REVOCATIONS[lost](world, operator)
    assert world.get(task).attempts[0].outcome == "authorization_lost"
    world.act("retry", task)
    world.accept()
    assert world.get(task).phase == "done"


def test_each_loss_names_its_own_way_out_in_the_block_and_at_a_retry(world):
    world.report(runtimes=["claude", "command-0a1b"])
    by_command, by_cli = (world.dispatch(dispatch={"worker": name}) for name in ("command-0a1b", "claude"))
    world.report(accounts=["another"])
    for task, words in {by_command: "under \\[runtimes\\]", by_cli: "Allow it again"}.items():
        with pytest.raises(Conflict, match=words) as refusal:
            world.act("retry", task)
        blocker = world.get(task).blocker
        assert refusal.value.message == f"{blocker.detail} {blocker.next_step}"
        assert f"heyaira revise {task} " in blocker.next_step
    world.report()
    assert world.act("revise", by_command, dispatch={"worker": "claude", "verifier": None}).blocker is None
    assert world.act("retry", by_cli).phase == "queued"


def test_project_keeps_an_owner(world):
    with pytest.raises(Conflict, match="needs an owner"):
        world.call("member_set", user=world.owner.name, role="viewer")


def test_report_that_was_held_up_on_its_way_revokes_nothing(world):
    world.report(accounts=["another"])
    old = world.node.reported
    world.report()
    task = world.dispatch()
    world.claim().start()
    assert take_report(world.node, old).behind == old.number + 1
    assert (world.get(task).phase, world.node.reported.workspaces[0].accounts) == ("running", ["default"])
