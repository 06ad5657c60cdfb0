"""Commands and built-in criteria through a real stack, with synthetic agents."""

import json

import pytest

from tests.bridge.verification.corpora.samples import PYTEST, appends
from tests.harness.agents import CHECK, FIXES, WRONG, then, writes
from tests.harness.repositories import SAMPLE
from workflow.protocol.schema import digest_of_bytes

ONE_TRY = {"max_work_attempts": 1}
BREAKS = then(FIXES, writes("broken"))


def results(task):
    return {criterion.id: criterion.result for criterion in task.wait().criteria}


def feedback(task, name="check-1"):
    return next(criterion.feedback for criterion in task.wait().criteria if criterion.id == name)


def evidence(task):
    """The files of the evidence commit."""
    git = task.wait().repository.git
    ref = git("for-each-ref", "--format=%(refname)", f"refs/heyaira/{task.id}/evidence").splitlines()[0]
    return {
        name: git("show", f"{ref}:{name}") for name in git("ls-tree", "-r", "--name-only", ref).splitlines()
    }


def test_a_failure_is_told_with_its_output_and_its_log_is_in_git(stack):
    task = stack.run(WRONG, limits=ONE_TRY)
    assert feedback(task) == "`sh test.sh` exited with code 1.\n\n2 + 3 gave 6"
    files = evidence(task)
    (log,) = (text for name, text in files.items() if name.startswith("logs/"))
    assert task.criteria[0].evidence[0].log_digest == digest_of_bytes(f"{log}\n".encode())
    assert json.loads(files["verdict.json"])["candidate"] == task.candidate.sha


def test_the_plain_case_runs_each_command_once(stack):
    task = stack.run()
    assert [check["name"] for check in json.loads(evidence(task)["verdict.json"])["checks"]] == ["check-1"]
    assert (task.phase, task.guarded_edits, task.notes) == ("done", [], [])


def test_no_step_sees_what_an_earlier_one_did_to_tracked_files(stack):
    repository = stack.repository(SAMPLE | {"package-lock.json": "{}\n"})
    checks = ["grep -x '{}' package-lock.json && echo 'echo 5' > add.sh", CHECK]
    policy = {"setup": "echo rewritten > package-lock.json"}
    wrong = stack.run(WRONG, checks, repository=repository, policy=policy, limits=ONE_TRY)
    right = stack.run(FIXES, checks, repository=repository, policy=policy)
    assert results(wrong) == {"check-1": "pass", "check-2": "fail", "checks_intact": "pass"}
    assert right.wait().phase == "done"
    assert right.notes[0] == "Setup changed tracked files, which were put back: package-lock.json."


def test_a_process_that_the_worker_or_a_check_left_behind_mends_nothing(stack):
    mends = "(setsid sh -c 'while :; do echo \"echo 5\" > add.sh; sleep 0.05; done' >/dev/null 2>&1 &)"
    by_worker = stack.run(then(WRONG, mends.replace("while :;", "sleep 60; while :;")), limits=ONE_TRY)
    by_check = stack.run(WRONG, [mends, f"sleep 0.3; {CHECK}"], limits=ONE_TRY)
    assert results(by_worker)["check-1"] == results(by_check)["check-2"] == "fail"


def test_protected_paths_may_not_be_changed_moved_or_added_to(stack):
    repository = stack.repository(SAMPLE | {"db/één.sql": "select 1;\n"})
    acts = [
        "echo >> db/één.sql",
        "mv db moved",
        "chmod +x db/één.sql",
        "touch db/two.sql",
        "rm -r db; ln -s . db",
    ]
    tasks = [
        stack.run(then(FIXES, act), repository=repository, protected=["db/**"], limits=ONE_TRY)
        for act in (*acts, "touch db.txt")
    ]
    assert [results(task)["protected"] for task in tasks] == ["fail"] * len(acts) + ["pass"]
    assert "db/één.sql" in feedback(tasks[0], "protected")


def test_a_task_can_exempt_a_script_from_guarding(stack):
    repository = stack.repository({"start.sh": "exit 1\n"})
    guarded, exempt = (
        stack.run(writes("start.sh", ":\n"), "sh start.sh", repository=repository, guarded=patterns)
        for patterns in (None, ["!start.sh"])
    )
    assert (guarded.wait().reason, guarded.guarded_edits) == ("missing_evidence", ["start.sh"])
    assert exempt.wait().phase == "done"


def test_fails_at_base_wants_a_test_that_the_change_turns_green(stack):
    repository = stack.repository(SAMPLE | {"test.sh": '[ "$(sh add.sh 2 0)" = 2 ] || exit 1\n'})
    red_first = [{"id": "tests", "command": CHECK, "fails_at_base": True}]
    tested = then(FIXES, appends("test.sh", '[ "$(sh add.sh 2 3)" = 5 ]'))
    with_test, without = (
        stack.run(agent, None, repository=repository, criteria=red_first, limits=ONE_TRY)
        for agent in (tested, FIXES)
    )
    assert with_test.wait().phase == "done"
    assert [each.check for each in with_test.criteria[0].evidence] == ["tests", "tests@base"]
    assert results(without)["tests"] == "fail"
    assert "passes without the change" in feedback(without, "tests")


def test_at_the_base_a_failed_test_is_red_whatever_the_exit_code(stack):
    case = "<testsuite><testcase name='sum'>$outcome</testcase></testsuite>"
    script = f'[ "$(sh add.sh 2 3)" = 5 ] || outcome="<failure/>"\necho "{case}" > junit.xml\n'
    criteria = [{"command": CHECK, "fails_at_base": True, "report": "junit.xml"}]
    task = stack.run(
        FIXES, None, repository=stack.repository(SAMPLE | {"test.sh": script}), criteria=criteria
    )
    assert task.wait().phase == "done"


def test_setup_that_the_work_breaks_is_its_failure(stack):
    task = stack.run(
        BREAKS, policy={"setup": "test ! -e broken || { echo no luck; exit 3; }"}, limits=ONE_TRY
    )
    assert results(task)["check-1"] == "fail"
    assert "exited with code 3.\n\nno luck" in feedback(task)


def test_setup_that_breaks_at_the_base_too_is_not(stack, tmp_path):
    (tmp_path / "mirror-is-up").touch()
    gone = tmp_path / "mirror-is-up"
    task = stack.run(
        then(FIXES, f"while test -e {gone}; do sleep 0.1; done"), policy={"setup": f"test -e {gone}"}
    )
    task.reaches("running")
    gone.unlink()
    assert results(task)["check-1"] == "unverified"
    assert (task.reason, task.outcomes[0]) == ("missing_evidence", "candidate")


def test_a_time_out_is_a_failure_only_if_the_base_has_none(stack):
    limits = ONE_TRY | {"check_seconds": 5}
    new = stack.run(BREAKS, "test ! -e broken || sleep 600", limits=limits)
    old = stack.run(FIXES, "sleep 600", limits=limits)
    assert (results(new)["check-1"], results(old)["check-1"]) == ("fail", "unverified")


def test_a_named_report_must_be_written_by_that_run_with_tests_that_passed(stack):
    good = '<testsuites><testcase name="a"/></testsuites>'
    repository = stack.repository(SAMPLE | {"out/stale.xml": good, "good.xml": good})
    commands = {
        "good": ("cp good.xml good.out", "good.out"),
        "stale": ("true", "out/stale.xml"),
        "failed": (
            "echo '<testsuite><testcase><failure/></testcase></testsuite>' > failed.out",
            "failed.out",
        ),
        "skipped": (
            "echo '<testsuite><testcase><skipped/></testcase></testsuite>' > skipped.out",
            "skipped.out",
        ),
        "cut": ("head -c 30 good.xml > cut.out", "cut.out"),
        "linked": ("ln -s good.xml linked.out", "linked.out"),
        "fifo": ("mkfifo fifo.out", "fifo.out"),
        "outside": (f"ln -s {repository.path} elsewhere", "elsewhere/good.xml"),
        "outside-again": ("true", "elsewhere/good.xml"),
    }
    criteria = [
        {"id": name, "command": command, "report": report} for name, (command, report) in commands.items()
    ]
    task = stack.run(check=None, repository=repository, criteria=criteria, limits=ONE_TRY)
    assert [name for name, result in results(task).items() if result == "pass"] == ["good", "checks_intact"]
    assert (repository.path / "good.xml").exists()


@pytest.mark.usefixtures("toolchains")
def test_pytest_owes_a_report_unasked(stack):
    checks = ["pytest -q | tail -1", "python -c 'import pytest; pytest.main()'", "pytest --collect-only"]
    task = stack.run(writes("notes"), checks, repository=stack.repository(PYTEST.files), limits=ONE_TRY)
    assert list(results(task).values()) == ["fail", "fail", "pass", "pass"]
    assert "lists 1 of 2 tests as failed" in feedback(task)


def test_a_missing_program_blocks_before_the_agent_starts(stack):
    task = stack.run(check="cd . && no-such-runner --all").wait()
    assert (task.reason, task.attempts[0].session_id) == ("missing_tool", None)
    assert "no-such-runner" in task.blocker.detail
