"""From a goal to a verified commit, on a real stack with synthetic agents."""

import select
from contextlib import closing
from http.client import HTTPConnection

from tests.harness.agents import FIXES, WRONG, by_attempt, judges, then, writes


def test_good_work_is_accepted_and_the_users_checkout_untouched(stack):
    task = stack.run(verifier=judges("pass")).wait()
    assert (task.phase, task.outcomes) == ("done", ["candidate", "verdict"])
    assert task.repository.git("rev-parse", f"refs/heyaira/pinned/{task.contract.base}") == task.contract.base
    assert {criterion.result for criterion in task.criteria} == {"pass"}
    assert task.receipt
    repository = task.repository
    assert repository.git("rev-parse", task.candidate.branch) == task.candidate.sha
    assert "+" in repository.read(task.candidate.sha, "add.sh")
    assert repository.git("status", "--porcelain") == ""
    assert repository.git("rev-parse", "HEAD") == task.contract.base


def test_wrong_work_is_rejected_told_why_and_corrected(stack):
    told = 'grep -q "2 + 3 gave 6" "$HEYAIRA_TASK_FILE"'
    task = stack.run(agent=by_attempt(WRONG, then(told, FIXES))).wait()
    assert (task.phase, task.outcomes) == ("done", ["candidate", "verdict"] * 2)
    assert "changes_requested" in [entry["phase"] for entry in task.history()]


def test_work_that_stays_wrong_blocks(stack):
    task = stack.run(agent=by_attempt(WRONG, writes("add.sh", "echo 7\n"))).wait()
    assert (task.phase, task.reason, task.receipt) == ("blocked", "attempts_exhausted", None)


def test_dependent_waits_for_its_parents_verification(stack, gate):
    parent = stack.run(agent=writes("a.txt"), check=gate.command)
    child = stack.run(agent=writes("b.txt"), check="test -f a.txt", after=parent)
    gate.reached()
    assert (child.refresh().phase, child.at_rest) == ("ready", False)
    gate.open()
    assert child.wait().phase == "done"


def test_a_token_that_is_revoked_during_a_wait_does_not_get_the_reply(stack, gate):
    task, token = stack.run(agent=then(gate.command, FIXES)), stack.post("tokens")
    with closing(HTTPConnection(stack.url.removeprefix("http://"), timeout=60)) as waiting:
        waiting.request(
            "GET", f"/api/v1/tasks/{task.id}/wait", headers={"Authorization": f"Bearer {token['token']}"}
        )
        gate.reached()
        assert stack.request("GET", f"tasks/{task.id}", token=token["token"]).status == 200
        assert stack.request("DELETE", f"tokens/{token['id']}").status == 200
        assert not select.select([waiting.sock], [], [], 0)[0]
        gate.open()
        assert waiting.getresponse().status == 401
