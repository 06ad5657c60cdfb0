"""`retry`, `revise`, `cancel`, `checkout`, `merge` and `plan`."""

import json
from pathlib import Path

from tests.cli.arguments import crew, run
from tests.harness.agents import CHECK, FIXES, WRONG, by_attempt, reports, then, writes

ONE_ATTEMPT = {"max_work_attempts": 1}


def test_retry_answers_a_question_but_not_with_a_stale_version(stack):
    listens = then('grep -q "Use plus" "$HEYAIRA_TASK_FILE"', FIXES)
    task = stack.run(agent=by_attempt(reports(question="Which sign?"), listens)).wait()

    assert "version" in stack.cli("retry", task.id, "--version", task.version + 1, exits=2).stderr
    assert task.refresh().reason == "needs_input"
    assert "no kept work" in stack.cli("checkout", task.id, exits=2).stderr
    stack.cli("retry", task.id, "--note", "Use plus", "--version", task.version)
    assert task.wait().phase == "done"


def test_retry_takes_up_a_mended_setup_and_the_path_of_its_shell(stack, repository, tmp_path):
    arguments = run(FIXES, "--setup", "false", check="shop-test")
    task = stack.task(stack.cli_json(*arguments, cwd=repository.path, exits=1)["id"])
    assert task.reason == "preparation_failed"

    stack.cli("bridge", "allow", repository.path, "--setup", "true")
    stack.cli("retry", task.id)
    assert task.wait().reason == "missing_tool"

    (program := tmp_path / "bin/shop-test").parent.mkdir()
    program.write_text(f"#!/bin/sh\n{CHECK}\n")
    program.chmod(0o755)
    stack.cli("retry", task.id, env={"PATH": f"{program.parent}:{stack.env['PATH']}"})
    assert (task.wait().phase, task.contract.revision) == ("done", 2)


def test_retry_judges_the_same_commit_again_or_gives_fresh_attempts(stack):
    task = stack.run(agent=by_attempt(WRONG, FIXES), limits=ONE_ATTEMPT).wait()
    rejected = task.candidate.sha

    stack.cli("retry", task.id, "--verify")
    assert (task.wait().outcomes, task.candidate.sha) == (["candidate", "verdict", "verdict"], rejected)

    stack.cli("retry", task.id, "--attempts", 1)
    assert (task.wait().phase, task.contract.revision) == ("done", 2)


def test_revise_changes_only_what_the_file_says(stack, tmp_path):
    task = stack.run(agent=by_attempt(FIXES, writes("more")), check="false", limits=ONE_ATTEMPT).wait()
    (file := tmp_path / "task.toml").write_text(f'[[criteria]]\ncommand = "{CHECK}"\n')

    stack.cli("revise", task.id, "--file", file)

    assert (task.wait().phase, task.contract.revision, task.goal) == ("done", 2, "Make add.sh add.")


def test_cancel_is_final(stack, gate):
    task = stack.run(agent=gate.command)
    assert stack.cli_json("cancel", task.id)["phase"] == "cancelled"
    assert "cancelled" in stack.cli("retry", task.id, exits=2).stderr


def test_each_checkout_gets_its_own_worktree_with_the_kept_work(stack):
    task = stack.run(agent=WRONG, limits=ONE_ATTEMPT).wait()

    first = Path(stack.cli("checkout", task.id).stdout.strip())
    (first / "add.sh").write_text("by hand\n")
    second = Path(stack.cli_json("checkout", task.id)["path"])

    assert [(path / "add.sh").read_text() for path in (first, second)] == ["by hand\n", "echo $(($1 * $2))\n"]
    assert "not empty" in stack.cli("checkout", task.id, first, exits=2).stderr
    assert task.repository.git("status", "--porcelain", "--branch") == "## main"


def test_merge_refuses_a_conflict_and_succeeds_once_it_is_gone(stack):
    task = stack.run().wait()
    moved = task.repository.commit({"add.sh": "echo 5\n"})

    refusal = stack.cli("merge", task.id, exits=2).stderr
    assert f"in add.sh. To resolve that by hand: git merge {task.candidate.sha[:12]}" in refusal
    assert task.repository.git("rev-parse", "HEAD") == moved

    task.repository.git("reset", "--hard", "HEAD^")
    assert "merged into main" in stack.cli("merge", task.id, "--squash").stdout
    assert (task.repository.path / "add.sh").read_text() == "echo $(($1 + $2))\n"


def test_merge_into_another_branch_leaves_the_one_that_is_checked_out(stack):
    task = stack.run().wait()
    git = task.repository.git
    git("branch", "release")

    assert "merged into release" in stack.cli("merge", task.id, "--into", "release").stdout

    assert task.repository.read("release", "add.sh") == "echo $(($1 + $2))"
    assert git("rev-parse", "HEAD") == task.contract.base
    assert git("status", "--porcelain", "--branch") == "## main"


def test_a_plan_runs_in_order_with_this_shells_variables(stack, repository, tmp_path):
    (file := tmp_path / "plan.toml").write_text(
        '[[tasks]]\nname = "second"\nafter = ["first"]\ngoal = "Two."\n'
        'criteria = [{command = "test $(grep -c given lines) = 2"}]\n'
        '[[tasks]]\nname = "first"\ngoal = "One."\ncriteria = [{command = "test -f lines"}]\n'
    )
    arguments = ("plan", file, *crew('echo "$WORD" >> lines'), "--env", "WORD", "--wait", "--json")

    plan = json.loads(stack.cli(*arguments, cwd=repository.path, env={"WORD": "given"}).stdout)

    second = stack.task(plan["tasks"]["second"])
    assert (second.phase, second.after) == ("done", [plan["tasks"]["first"]])
