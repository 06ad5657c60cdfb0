"""One project or node neither reaches nor holds up another."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.server.factories import MembershipFactory
from tests.server.world import World, kept, ran
from workflow.actor import Actor
from workflow.authentication import authenticate_node
from workflow.models import AccountPause
from workflow.protocol import limits
from workflow.protocol.access import Role
from workflow.protocol.errors import BadInput, Conflict, Forbidden, NotAuthenticated, NotFound
from workflow.protocol.events import Failure
from workflow.protocol.node import Enrolment
from workflow.services.enrolment import enroll_node


@pytest.fixture
def second(world):
    """Another project of the same owner."""
    project = MembershipFactory(user=world.owner.user).project
    world.owner = Actor.of(world.owner.user)
    return project


def test_task_may_be_named_with_its_own_project_only(world, second):
    task = world.dispatch(project=world.project.name)
    assert world.act("get", task, project=world.project.name).id == task
    for verb in ("get", "cancel"):
        with pytest.raises(NotFound):
            world.act(verb, task, project=second.name)


def test_idempotency_key_returns_nothing_of_another_project(world, second):
    def save(project):
        confined = Actor.of(world.owner.user, only_project=project.pk)
        return world.call("profile_save", confined, name="w", runtime="claude", idempotency_key="k")

    save(world.project)
    with pytest.raises(Conflict, match="different request"):
        save(second)


def test_code_of_a_shared_node_needs_the_owner_of_all_its_projects(world, second):
    world.call("node_add", name="laptop", project=world.project.name)
    world.call("node_share", name="laptop", project=second.name)
    with pytest.raises(Forbidden):
        world.call("node_add", world.member(Role.OWNER), name="laptop")


def test_no_node_can_pose_as_the_embedded_one(world):
    with pytest.raises(BadInput, match="kept for the embedded stack"):
        world.call("node_add", name="local")


def test_revoked_nodes_token_and_code_are_refused(world):
    token = enroll_node(Enrolment(code=world.call("node_add", name="old").code), same_machine=False).token
    code = world.call("node_add", name="new").code
    world.call("node_revoke", name="old"), world.call("node_revoke", name="new")
    with pytest.raises(NotAuthenticated):
        authenticate_node(f"Bearer {token}")
    with pytest.raises(NotAuthenticated):
        enroll_node(Enrolment(code=code), same_machine=False)


def test_absurd_quota_reset_neither_lasts_nor_breaks_any_list(world):
    refusal = Failure(reason="quota_exhausted", detail="", resets_at="9999-12-31T23:00:00-12:00")
    world.dispatch()
    world.work(ran(exit_code=1, failure=refusal), work=kept(changed=False))
    other = World()
    assert other.get(other.dispatch()).phase == "queued"
    longest = timedelta(seconds=limits.LONGEST_DEADLINE_SECONDS)
    assert AccountPause.objects.get().until <= datetime.now(UTC) + longest
