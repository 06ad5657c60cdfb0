"""Dependents and plans, up to the merge: a real stack, with synthetic agents."""

import json

from tests.harness.agents import FIXES, WRONG, by_attempt, then, writes
from tests.harness.waiting import until

DIAMOND = """
[[tasks]]
name = "core"
goal = "Write core."
criteria = [{ command = "test -f core" }]

[[tasks]]
name = "left"
goal = "Write left."
after = ["core"]
criteria = [{ command = "test -f core && test -f left" }]

[[tasks]]
name = "right"
goal = "Make add.sh add."
after = ["core"]
criteria = [{ command = "test -f core && sh test.sh" }]

[[tasks]]
name = "join"
goal = "Write join."
after = ["left", "right"]
criteria = [{ command = "test -f left && test -f join && sh test.sh" }]

[[tasks]]
name = "docs"
goal = "Write docs."
after = ["join"]
criteria = [{ command = "test -f join && test -f docs" }]
"""
FOLLOWS_THE_GOAL = f"""name=$(sed -n 's/.*"goal": *"Write \\([a-z]*\\).*/\\1/p' "$HEYAIRA_TASK_FILE")
if [ -n "$name" ]; then echo $name > $name; else {by_attempt(WRONG, FIXES)}; fi"""


def test_a_diamond_with_one_correction_ends_merged_and_each_receipt_verifies_offline(stack, tmp_path):
    user = stack.repository()
    (plan := tmp_path / "plan.toml").write_text(DIAMOND)
    agents = ("--agent-command", FOLLOWS_THE_GOAL, "--verifier", "none")
    created = stack.cli_json("plan", plan, "--wait", *agents, cwd=user.path)
    tasks = {name: stack.task(number) for name, number in created["tasks"].items()}
    assert {name: len(task.attempts) for name, task in tasks.items()} == dict.fromkeys(tasks, 2) | {
        "right": 4
    }

    *earlier, last = (tasks[name] for name in ("core", "left", "right", "join", "docs"))
    assert [task.act("merge").wait().merge.state for task in earlier] == ["merged"] * 4
    stack.cli("merge", last.id)
    assert user.git("rev-parse", "main^{tree}") == user.git("rev-parse", f"{last.candidate.sha}^{{tree}}")
    assert (user.git("status", "--porcelain"), user.git("branch")) == ("", "* main")
    trailers = user.git("log", "--first-parent", "--format=%(trailers:key=HeyAira-Receipt,valueonly)")
    assert trailers.split()[::-1] == [task.receipt.digest for task in (*earlier, last)]

    no_server = {"HEYAIRA_HOME": str(tmp_path / "empty")}
    for task in tasks.values():
        ref, file = f"refs/heyaira/{task.id}/receipt/{task.candidate.sha}", tmp_path / "receipt.json"
        until(lambda ref=ref: user.git("for-each-ref", ref), "the receipt to reach Git")
        file.write_text(user.read(ref, "receipt.json"))
        options = ("--repo", user.path, "--key", stack.home.receipt_key, "--json")
        verified = json.loads(stack.cli("receipt", "verify", file, *options, env=no_server).stdout)
        assert (verified["valid"], verified["digest"]) == (True, task.receipt.digest)


def test_parents_run_side_by_side_and_their_conflict_blocks_the_dependent(stack, gate):
    user = stack.repository()
    parents = [stack.run(then(gate.command, writes("a", text)), "true", repository=user) for text in "12"]
    child = stack.run(after=parents)
    gate.reached(times=2)
    gate.open()
    assert (child.wait().reason, child.attempts) == ("dependency_conflict", [])
    assert child.blocker.detail.endswith(" in a.")


def test_a_blocked_parent_blocks_its_descendants_until_its_retry(stack):
    parent = stack.run(by_attempt("exit 1", FIXES))
    child = stack.run(writes("b"), after=parent)
    grandchild = stack.run(writes("c"), "test -f b && sh test.sh", after=child)
    assert [task.wait().reason for task in (parent, child, grandchild)] == [
        "agent_failed",
        *["dependency_unmet"] * 2,
    ]
    parent.act("retry")
    assert grandchild.wait().phase == "done"


def test_a_cancelled_parent_blocks_its_dependent_and_keeps_its_half(stack, gate):
    parent = stack.run(then(writes("half"), gate.command))
    child = stack.run(after=parent)
    gate.reached()
    parent.act("cancel")
    assert (child.wait().reason, child.attempts) == ("dependency_unmet", [])
    half = until(lambda: parent.refresh().attempts[0].commit, "the work to be kept")
    assert parent.repository.read(half, "half") == "written"
