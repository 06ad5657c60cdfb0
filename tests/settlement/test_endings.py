"""What the node keeps and reports for each way that an attempt ends. Synthetic agents."""

import subprocess
from types import SimpleNamespace

from bridge.home import BridgeHome
from bridge.local import publish_policy
from bridge.policy.file import edit_policy
from tests.agent_clis import log_in
from tests.bridge.runtimes.recordings import lines_of
from tests.harness.agents import FIXES, WRONG, by_attempt, reports, then, writes
from tests.harness.waiting import until
from tests.settlement.traces import HALF, agents_at, kept

SLOW_TO_STOP = "trap 'sleep 1; echo last > last.txt; exit' TERM; {} & wait"


def test_an_agent_that_writes_nothing_blocks_whatever_setup_left(stack):
    task = stack.run(agent="true", policy={"setup": "echo new > made.lock; echo '#' >> add.sh"})
    assert task.wait().reason == "no_change"


def test_words_about_a_rate_limit_are_no_refusal(stack):
    task = stack.run(agent=then(HALF, "echo 'rate limit exceeded'; exit 1")).wait()
    assert task.reason == "agent_failed"
    assert task.repository.read(kept(task), "half.txt") == "half"


def test_a_quota_refusal_spends_no_attempt_and_work_before_one_is_rescued(fragile):
    """The program replays what Claude Code printed when a scripted model refused it."""
    stream = "".join(f"{line}\n" for channel, line in lines_of("claude-quota") if channel == "out")
    program = fragile.folder / "replay/claude"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ngrep -q 'Get on with it' && {FIXES}\ncat <<'END'\n{stream}END\nexit 1\n")
    program.chmod(0o755)
    log_in("claude", fragile.folder / "user", SimpleNamespace(url="http://127.0.0.1:9"))
    edit_policy(BridgeHome(fragile.home.path), {("runtimes", "claude"): {"program": str(program)}})
    options = {"policy": {"runtimes": ["claude"]}, "dispatch": {"worker": "claude"}}
    task = fragile.run(limits={"max_work_attempts": 1}, **options).wait()
    assert (task.reason, "2100-01-01" in task.blocker.detail) == ("quota_exhausted", True)
    task.act("retry", note="Get on with it", now=True).wait()
    assert (task.phase, task.attempts[1].quota_rescued) == ("done", True)


def test_what_an_agent_left_running_is_ended(stack, gate):
    started = "until [ -f started ]; do sleep 0.05; done"
    left = f'setsid sh -c "touch started; {gate.command}" &\n{started}'
    task = stack.run(agent=then(left, FIXES)).wait()
    assert (task.phase, agents_at(gate)) == ("done", [])


def test_a_cancelled_tasks_half_outlasts_every_clean_up(stack, gate):
    task = stack.run(agent=then(HALF, gate.command, FIXES))
    gate.reached()
    assert task.act("cancel").phase == "cancelled"
    commit = kept(task)
    until(lambda: not list(stack.home.bridge.glob(f"**/{task.attempts[0].id}*")), "the clean-up")
    task.repository.git("gc", "--prune=now")
    assert task.repository.read(commit, "half.txt") == "half"
    assert task.refresh().outcomes == ["cancelled"]


def test_a_cancelled_tasks_work_reaches_the_backup(fragile, gate):
    repository, backup = fragile.repository(), fragile.repository()
    table = {"path": str(repository.path), "backup": str(backup.path)}
    edit_policy(BridgeHome(fragile.home.path), {("workspaces", "backed-up"): table})
    task = fragile.run(agent=then(HALF, SLOW_TO_STOP.format(gate.command)), repository=repository)
    gate.reached()
    task.act("cancel")
    ref = f"refs/heyaira/{task.id}/work/{task.attempts[0].id}"
    assert backup.read(until(lambda: backup.git("for-each-ref", "--format=%(objectname)", ref)), "last.txt")


def test_a_revision_starts_from_the_work_of_the_attempt_that_it_stopped(stack, gate):
    slow_to_stop = SLOW_TO_STOP.format(gate.command)
    task = stack.run(agent=by_attempt(then(HALF, slow_to_stop), then("test -f last.txt", FIXES)))
    gate.reached()
    task.act("revise", goal="Make add.sh add, please.")
    assert task.wait().outcomes == ["superseded", "candidate", "verdict"]
    assert task.repository.read(task.candidate.sha, "half.txt") == "half"


def test_an_answer_reaches_a_worker_that_has_its_earlier_work(stack):
    answered = then('grep -q "The blue one" "$HEYAIRA_TASK_FILE"', "test -f half.txt", FIXES)
    task = stack.run(agent=by_attempt(then(HALF, reports(question="Which?")), answered)).wait()
    assert (task.reason, "Which?" in task.blocker.detail) == ("needs_input", True)
    assert task.act("retry", note="The blue one").wait().phase == "done"


def test_a_deadline_keeps_the_work(stack):
    task = stack.run(agent=then(HALF, "sleep 600"), limits={"max_seconds": 3}).wait()
    assert task.reason == "deadline_exceeded"
    assert task.repository.read(kept(task), "half.txt") == "half"


def test_preparation_fails_before_any_agent_starts(stack, gate):
    broken = stack.run(agent=gate.command, policy={"setup": "echo no network; exit 3"})
    missing = stack.run(agent=gate.command, check="no-such-program --version")
    assert (broken.wait().reason, missing.wait().reason) == ("preparation_failed", "missing_tool")
    assert "no network" in broken.blocker.detail
    assert gate.arrivals == 0


def test_a_worker_may_mend_the_setup_that_its_own_work_broke(stack):
    agent = by_attempt(then(FIXES, writes("broken")), "rm broken")
    task = stack.run(agent=agent, policy={"setup": "test ! -f broken"}).wait()
    assert (task.phase, task.outcomes) == ("done", ["candidate", "verdict"] * 2)


def test_a_later_run_leaves_a_task_under_way_its_setup(stack, gate):
    check = "sh test.sh && grep -q first .git/setup"
    first = stack.run(
        agent=then(gate.command, FIXES), check=check, policy={"setup": "echo first > .git/setup"}
    )
    gate.reached()
    second = stack.run(repository=first.repository, policy={"setup": "true"})
    gate.open()
    assert (first.wait().phase, second.wait().phase) == ("done", "done")


def test_a_hand_edit_blocks_the_next_attempt_until_it_is_accepted(fragile, gate):
    task = fragile.run(agent=by_attempt(then(gate.command, WRONG), FIXES), policy={"setup": "true before"})
    gate.reached()
    fragile.home.policy.write_text(fragile.home.policy.read_text().replace("true before", "true after"))
    gate.open()
    assert task.wait().reason == "policy_changed"
    publish_policy(BridgeHome(fragile.home.path))
    assert fragile.request("POST", f"tasks/{task.id}/retry", json={"verify": True}).status == 409
    assert (task.act("retry").wait().phase, task.contract.revision) == ("done", 2)


def test_a_broken_policy_file_blocks_and_the_bridge_lives_on(fragile, gate):
    task, bridge = fragile.run(agent=then(gate.command, FIXES)), fragile.pid("bridge")
    gate.reached()
    good = fragile.home.policy.read_text()
    fragile.home.policy.write_text(f"slotz = 3\n{good}")
    try:
        gate.open()
        assert task.wait().reason == "policy_denied"
    finally:
        fragile.home.policy.write_text(good)
    assert "Did you mean 'slots'?" in task.blocker.detail
    assert (task.act("retry").wait().phase, gate.arrivals, fragile.pid("bridge")) == ("done", 1, bridge)


def test_a_refused_dispatch_leaves_the_policy_as_it_was(fragile):
    before = (
        fragile.home.policy.read_text(),
        set(BridgeHome(fragile.home.path).handovers.glob("[0-9a-f]" * 32)),
    )
    options = ["--check", "true", "--agent-command", "true", "--after", 999_999]
    fragile.cli("run", "Nothing.", *options, cwd=fragile.repository().path, exits=2)
    after = (
        fragile.home.policy.read_text(),
        set(BridgeHome(fragile.home.path).handovers.glob("[0-9a-f]" * 32)),
    )
    assert after == before


def test_finished_tasks_leave_no_checkout_on_the_node(fragile):
    repository = fragile.repository()
    bulky = then("head -c 2000000 /dev/urandom > .git/bulk", FIXES)
    tasks = [fragile.run(agent=bulky, repository=repository) for _ in range(8)]
    assert {task.wait().phase for task in tasks} == {"done"}
    state = BridgeHome(fragile.home.path).workspace(tasks[0].workspace)

    def kibibytes():
        return int(subprocess.run(["du", "-sk", state], capture_output=True).stdout.split()[0])

    ids = [attempt.id for task in tasks for attempt in task.attempts]
    until(lambda: not any(list(fragile.home.bridge.glob(f"*/{each}*")) for each in ids), "the clean-up")
    until(lambda: kibibytes() < 2000, "the checkouts to go")
