"""Creating, changing, dispatching and listing tasks."""

from itertools import islice, product

import pytest

from tests.server.world import BASE, World, ran
from workflow.models import Announcement, Task
from workflow.protocol import limits
from workflow.protocol.errors import BadInput, Conflict, NotFound
from workflow.protocol.requests import WaitForTask

CHECK = [{"command": "make test"}]


def test_plain_task_takes_any_status_and_a_workflow_task_none(world):
    plain = world.call("task_create", goal="Renew the certificate.")
    assert (plain.phase, plain.status, plain.at_rest) == (None, "todo", True)
    assert world.act("update", plain.id, status="done").status == "done"
    with pytest.raises(Conflict, match="follows from verification"):
        world.act("update", world.dispatch(), status="done")


def test_cosmetic_change_leaves_the_contract_and_a_stale_version_is_refused(world):
    task = world.dispatch()
    before = world.get(task)
    after = world.act("update", task, title="Sums", labels=["math"], version=before.version)
    assert (after.contract, after.version) == (before.contract, before.version + 1)
    with pytest.raises(Conflict, match="Read it again") as refusal:
        world.act("cancel", task, version=before.version)
    assert refusal.value.as_json()["field"] == "version"


def test_idempotency_key_creates_once(world):
    first = world.dispatch(idempotency_key="k")
    assert (world.dispatch(idempotency_key="k"), Task.objects.count()) == (first, 1)
    with pytest.raises(Conflict, match="different request"):
        world.dispatch(idempotency_key="k", goal="Something else.")


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({"criteria": []}, "at least one criterion"),
        ({"criteria": [{"description": "Neat."}], "dispatch": {"verifier": None}}, "name a verifier"),
        ({"criteria": [{"id": "a", "command": "x"}] * 2}, "used twice"),
        ({"criteria": [{"id": "goal", "command": "x"}]}, "built-in"),
        ({"criteria": [{"comand": "x"}]}, "Did you mean 'command'"),
        ({"dispatch": {"worker": "clyde"}}, "Choose from: claude"),
        ({"dispatch": {"workspace": "shed"}}, "Choose from: shop"),
        ({"dispatch": {"node": "attic"}}, "no node 'attic'"),
        ({"dispatch": {"base": "--upload-pack=x"}}, "must be a branch"),
        ({"limits": {"max_cost_usd": 1}}, "cannot measure max_cost_usd"),
        ({"documents": ["../secret"]}, "inside the repository"),
        ({"goal": "a\0b"}, "NUL"),
        ({"goal": " \n"}, "blank"),
        ({"goal": "é" * limits.GOAL_BYTES}, "GOAL_BYTES"),
        ({"after": [10**9]}, "no task 1000000000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusal_names_the_cause_and_leaves_nothing(world, task, words):
    with pytest.raises(BadInput, match=words):
        world.dispatch(**task)
    assert (Task.objects.count(), world.project.profiles.count()) == (0, 0)


def test_branch_is_resolved_by_the_node_before_the_contract_freezes(world):
    task = world.dispatch(dispatch={"base": "main"})
    seen = world.get(task)
    assert (seen.phase, seen.at_rest, seen.contract) == ("ready", False, None)
    assert "pin the base" in seen.waiting_on[0]
    world.pin()
    assert (world.get(task).phase, world.get(task).contract.base) == ("queued", BASE)


def test_contract_keeps_the_snapshot_that_it_froze(world):
    assert world.call("profile_save", name="careful", runtime="claude", model="one").version == 1
    assert world.call("profile_save", name="careful", runtime="claude", model="one").version == 1
    world.dispatch()
    assert world.call("profile_save", name="careful", runtime="claude", model="two").version == 2
    assert world.claim().assignment.contract.worker.model == "one"


def test_revision_voids_a_pending_verdict(world):
    task = world.dispatch()
    world.work()
    stale = world.claim().end()
    world.act("revise", task, goal="Subtract instead.", limits={"max_seconds": 5})
    world.sweep()
    world.pin()
    seen = world.get(task)
    assert [attempt.outcome for attempt in seen.attempts] == ["candidate", "superseded", None]
    assignment = world.claim().assignment
    assert (assignment.contract.revision, assignment.contract.limits.max_seconds) == (2, 5)
    assert assignment.earlier_work[0].commit == stale.assignment.candidate.commit


def test_each_rest_is_announced_once_and_a_correction_is_no_rest(world):
    task = world.dispatch(limits={"max_work_attempts": 3})
    world.work(ran(exit_code=1))
    world.act("retry", task)
    world.work()
    world.verify(tests="fail")
    world.accept()
    world.sweep()
    announced = Announcement.objects.order_by("sequence").values_list("payload__type", flat=True)
    assert list(announced) == ["task.blocked", "task.done"]
    entries = world.act("history", task).entries
    assert [entry.phase for entry in entries if entry.at_rest] == ["blocked", "done"]
    assert {entry.actor for entry in entries if entry.detail == "Retried."} == {world.owner.name}


def test_list_filters_searches_and_pages(world):
    goals = ["Écrire le résumé", "Round totals", "Rounding of taxes", "Ship it"]
    ids = [world.call("task_create", goal=goal, labels=[goal[0]]).id for goal in goals]
    queued = world.dispatch()
    World().dispatch(goal="Round elsewhere")

    def found(**filters):
        return [row.id for row in world.call("task_list", **filters).tasks]

    assert found(search="ROUND") == found(label="R") == [ids[2], ids[1]]
    assert found(search="resume ecri") == [ids[0]]
    assert found(search="' | !&:*") == []
    assert found(phase="queued") == found(status="in_progress") == found(search=f"#{queued}") == [queued]
    page = world.call("task_list", limit=3)
    assert found(cursor=page.next) == [ids[1], ids[0]]


def test_list_takes_the_same_queries_for_any_number_of_rows(world, django_assert_num_queries):
    parent = world.dispatch()
    for _ in range(5):
        world.dispatch(), world.dispatch(after=[parent])
    with django_assert_num_queries(3):
        assert len(world.call("task_list").tasks) == 11


def test_another_projects_task_does_not_exist(world):
    with pytest.raises(NotFound):
        world.get(World().dispatch())


def test_dependent_follows_its_parent_into_a_block_and_out_of_it(world):
    parent = world.dispatch()
    child = world.dispatch(after=[parent])
    grandchild = world.dispatch(after=[child])
    world.work(ran(exit_code=1))
    world.sweep(), world.sweep()
    assert world.get(grandchild).blocker.reason == "dependency_unmet"
    with pytest.raises(Conflict, match="Retry the parent"):
        world.act("retry", child)
    world.act("retry", parent)
    assert [(world.get(t).phase, world.get(t).at_rest) for t in (child, grandchild)] == [("ready", False)] * 2
    world.accept()
    world.sweep()
    [pin] = world.pin()
    assert [given.commit for given in pin.parents] == [world.get(parent).candidate.sha]


def test_cycle_is_refused(world):
    first = world.call("task_create", goal="First.", criteria=CHECK).id
    second = world.dispatch(after=[world.dispatch(after=[first])])
    with pytest.raises(BadInput, match="cycle"):
        world.act("dispatch", first, after=[second])


def test_plan_is_created_whole_or_not_at_all(world):
    tasks = [
        {"name": "b", "goal": "B", "criteria": CHECK, "after": ["a"]},
        {"name": "a", "goal": "A", "criteria": CHECK},
    ]
    with pytest.raises(BadInput, match="Task 'b'"):
        world.call("plan_create", tasks=[tasks[0] | {"dispatch": {"worker": "clyde"}}, tasks[1]])
    assert Task.objects.count() == 0
    plan = world.call("plan_create", tasks=tasks)
    assert world.get(plan.tasks["b"]).after == [plan.tasks["a"]]


def test_dropped_parent_leaves_the_base_even_after_an_earlier_revision(world):
    parent = world.dispatch()
    world.accept()
    task = world.dispatch(after=[parent], dispatch={"base": "main"})
    world.pin()
    world.act("revise", task, goal="Another goal.", dispatch={"after": [parent]})
    assert [pin.base for pin in world.pin()] == [BASE]
    world.act("revise", task, dispatch={"after": []})
    assert [(pin.base, pin.parents) for pin in world.pin()] == [("main", [])]


def test_goal_that_grows_when_normalised_is_stored(world):
    words = ("".join(letters) for letters in product("㌖㍇㌕㌚", repeat=10))
    goal = " ".join(islice(words, limits.GOAL_BYTES // 32))
    assert world.call("task_create", goal=goal).goal == goal


def test_longer_wait_than_the_server_holds_is_shortened():
    assert WaitForTask(task_id=1, timeout=600).timeout == limits.WAIT_SECONDS


def test_a_row_is_the_task_without_its_bodies(world):
    task = world.dispatch()
    world.work()
    world.claim().start()
    whole, [row] = world.get(task).as_json(), world.call("task_list").as_json()["tasks"]
    assert row.items() <= whole.items() and {"goal", "attempts", "criteria", "receipt"}.isdisjoint(row)
    assert (row["active_attempt"], row["blocker"]) == (whole["attempts"][-1], None)
    assert row["profiles"]["worker"] == {"name": "claude", "version": 1, "kind": "snapshot"}
    assert row["candidate"]["sha"] == whole["attempts"][0]["commit"]
