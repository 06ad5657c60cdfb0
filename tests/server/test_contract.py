"""What a dispatch freezes, and the phases that follow from it."""

import hashlib

import pytest
import rfc8785

from tests.server.world import BASE, ran
from workflow.protocol.errors import BadInput, Conflict
from workflow.protocol.events import Preparing
from workflow.protocol.phases import Phase, may_move

COMMAND, REVIEW = {"command": "make test"}, {"description": "It reads well."}


def test_digest_is_sha256_over_canonical_json_without_title_and_labels(world):
    task = world.dispatch(title="Café", labels=["cosmetic"], documents=["docs/a.md"])
    contract = world.claim().assignment.contract.as_json()
    canonical = rfc8785.dumps(contract)
    assert world.get(task).contract.digest == f"sha256:{hashlib.sha256(canonical).hexdigest()}"
    assert ("Café".encode() in canonical, b"cosmetic" in canonical) == (False, False)
    assert (contract["task"], contract["task_version"], contract["base"]) == (task, 1, BASE)
    assert (contract["documents"], contract["node"]) == (["docs/a.md"], world.node.name)
    assert [contract["worker"][name] for name in ("kind", "model")] == ["snapshot", "default"]


@pytest.mark.parametrize(
    ("task", "ids"),
    [
        ({"criteria": [COMMAND], "dispatch": {"verifier": None}}, "check-1 checks_intact"),
        ({"criteria": [REVIEW], "protected": ["db/"]}, "review-1 goal protected"),
        ({"criteria": [COMMAND, REVIEW, COMMAND]}, "check-1 review-1 check-2 goal checks_intact"),
    ],
)
def test_built_in_criteria_are_frozen_with_the_operators(world, task, ids):
    world.dispatch(**task)
    assert [criterion.id for criterion in world.claim().assignment.contract.criteria] == ids.split()


def test_held_out_files_need_a_sandbox(world):
    world.report(sandboxed=False)
    with pytest.raises(BadInput, match="need a sandbox"):
        world.dispatch(criteria=[COMMAND | {"held_out": {"ref": "hidden", "paths": ["t/"]}}])


@pytest.mark.parametrize("change", [{"goal": "Another."}, {"criteria": [COMMAND]}])
def test_terms_change_by_a_revision_alone(world, change):
    task = world.dispatch()
    with pytest.raises(BadInput, match="unknown key"):
        world.act("update", task, **change)
    first = world.get(task).contract
    world.act("revise", task, **change)
    world.pin()
    second = world.get(task).contract
    assert (second.revision, second.base, second.digest != first.digest) == (2, first.base, True)


def test_each_phase_in_turn_with_its_status_and_writer(world):
    task = world.dispatch()
    world.claim().send(Preparing(sandbox="none"))
    world.act("revise", task)
    world.pin()
    world.work()
    world.verify(tests="fail")
    world.work(ran(exit_code=1))
    world.act("cancel", task)
    operator, node, server = world.owner.name, f"node {world.node}", "heyaira"
    moves = [(e.phase, e.status, e.actor) for e in world.act("history", task).entries if e.kind == "phase"]
    assert moves[3:11] + moves[-2:] == [
        ("ready", "todo", operator),
        ("queued", "in_progress", server),
        ("claimed", "in_progress", node),
        ("preparing", "in_progress", node),
        ("running", "in_progress", node),
        ("awaiting_verification", "in_progress", server),
        ("verifying", "in_progress", node),
        ("changes_requested", "in_progress", server),
        ("blocked", "blocked", server),
        ("cancelled", "blocked", operator),
    ]


def test_only_verification_leads_to_done():
    assert [phase for phase in Phase if may_move(phase, Phase.DONE)] == [Phase.VERIFYING]


@pytest.mark.parametrize("verb", ["dispatch", "retry", "revise"])
def test_no_act_reopens_a_final_task(world, verb):
    done = world.dispatch()
    world.accept()
    for task in (done, world.act("cancel", world.dispatch()).id):
        with pytest.raises(Conflict) as refusal:
            world.act(verb, task)
        assert refusal.value.code == "wrong_phase"


def test_verification_is_retried_by_itself_on_the_same_commit_if_the_contract_says_so(world):
    task = world.dispatch(limits={"retry_on": ["verifier_failed"], "max_work_attempts": 1})
    world.work()
    crashed = world.work(ran(exit_code=1))
    assert (world.get(task).phase, world.get(task).at_rest) == ("awaiting_verification", False)
    world.age()
    assert world.verify().assignment.candidate == crashed.assignment.candidate
    assert world.get(task).phase == "done"


def test_plain_task_keeps_its_terms_until_it_gets_criteria(world):
    task = world.call("task_create", goal="Later.", protected=["db/"]).id
    assert world.act("revise", task, documents=["docs/a.md"]).phase is None
    world.act("revise", task, criteria=[COMMAND], dispatch={"base": BASE})
    contract = world.claim().assignment.contract
    assert (contract.protected, contract.documents) == (["db/"], ["docs/a.md"])
