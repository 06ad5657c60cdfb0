"""One process dies or sleeps at a chosen moment. Synthetic agents."""

import signal
from contextlib import contextmanager

import psycopg
import pytest

from heyaira.stack.launch import Launch, Settings
from tests.harness.agents import FIXES, by_attempt, then, writes
from tests.harness.waiting import until
from tests.settlement.traces import HALF, agents_at, kept


@contextmanager
def asleep(stack, name):
    pid = stack.pid(name)
    stack.signal(name, signal.SIGSTOP)
    try:
        yield
    finally:
        if stack.pid(name) == pid:
            stack.signal(name, signal.SIGCONT)


def database(stack, **options):
    return psycopg.connect(Launch(stack.home, Settings.last(stack.home)).database_url, **options)


def has_ended_on_the_node(stack, attempt):
    return b'"kind":"ended"' in (stack.home.bridge / f"outbox/{attempt.id}.jsonl").read_bytes()


def test_a_cancel_while_settling_wins(fragile, gate):
    task = fragile.run(agent=then(gate.command, FIXES))
    gate.reached()
    with asleep(fragile, "worker"):
        gate.open()
        commit = kept(task)
        assert (task.phase, task.settling, task.at_rest, task.outcomes) == ("running", True, False, [None])
        assert not fragile.get(f"tasks/{task.id}/wait", timeout=0.2)["at_rest"]
        task.act("cancel")
    # The worker takes its messages in order, so by then it has tried to publish.
    assert fragile.run().wait().phase == "done"
    assert (task.refresh().phase, task.outcomes, task.attempts[0].commit) == (
        "cancelled",
        ["cancelled"],
        commit,
    )


def test_a_worker_that_dies_in_mid_acceptance_leaves_no_provisional_status(fragile, gate):
    task = fragile.run(check=then(gate.command, "sh test.sh"))
    gate.reached()
    assert (task.refresh().phase, task.at_rest) == ("verifying", False)
    with database(fragile) as blocker:
        blocker.execute("LOCK TABLE workflow_announcement IN EXCLUSIVE MODE")
        gate.open()
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'workflow_announcement'::regclass"
        until(lambda: blocker.execute(waiting).fetchone(), "the acceptance to reach its last write")
        fragile.kill("worker")
        assert (task.refresh().phase, task.outcomes, task.receipt) == ("verifying", ["candidate", None], None)
    assert (task.wait().phase, task.outcomes, gate.arrivals) == ("done", ["candidate", "verdict"], 1)


def test_work_that_ends_while_server_and_bridge_die_is_done_without_a_second_run(fragile, gate):
    task = fragile.run(agent=then(gate.command, FIXES))
    gate.reached()
    [attempt] = task.refresh().attempts
    with asleep(fragile, "web"):
        gate.open()
        until(lambda: has_ended_on_the_node(fragile, attempt), "the freeze")
        fragile.signal("bridge", signal.SIGKILL)
        fragile.kill("web")
    assert (task.wait().phase, task.outcomes, gate.arrivals) == ("done", ["candidate", "verdict"], 1)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_bridge_that_ends_under_an_agent_keeps_its_work_and_starts_none(fragile, gate, ending):
    policy = fragile.home.policy
    repository = fragile.repository()
    table = f'[workspaces.open-{ending}]\npath = "{repository.path}"\nsandbox = "none"\n'
    policy.write_text(f"{policy.read_text()}\n{table}")
    agent = by_attempt(then(HALF, f"setsid {gate.command} & {gate.command}"), then("test -f half.txt", FIXES))
    task = fragile.run(agent=agent, repository=repository)
    gate.reached(2)
    fragile.signal("bridge", ending)
    assert (task.wait().reason, gate.arrivals, agents_at(gate)) == ("interrupted", 2, [])
    assert repository.read(task.attempts[0].commit, "half.txt") == "half"
    assert task.act("retry").wait().phase == "done"


def test_a_bridge_that_dies_while_settling_says_so_and_loses_nothing(fragile, gate):
    task = fragile.run(agent=then(gate.command, FIXES))
    gate.reached()
    # Git waits for this lock, which holds the freeze at its very last step.
    lock = task.repository.path / f".git/refs/heyaira/{task.id}/work/{task.refresh().attempts[0].id}.lock"
    lock.parent.mkdir(parents=True)
    lock.touch()
    gate.open()
    until(lambda: task.refresh().settling, task)
    fragile.signal("bridge", signal.SIGKILL)
    lock.unlink()
    assert (task.wait().reason, "settl" in task.blocker.detail, gate.arrivals) == ("interrupted", True, 1)
    assert "+" in task.repository.read(task.attempts[0].commit, "add.sh")


def test_an_interrupted_verification_is_retried_on_the_same_commit(fragile, gate):
    task = fragile.run(check=then(gate.command, "sh test.sh"))
    gate.reached()
    fragile.kill("bridge")
    commit = task.wait().candidate.sha
    gate.open()
    assert task.act("retry").wait().outcomes == ["candidate", "interrupted", "verdict"]
    assert (task.phase, task.candidate.sha) == ("done", commit)


def test_a_second_bridge_is_refused(fragile):
    assert "already running" in fragile.cli("bridge", "run", exits=2).stderr


def test_no_agent_outlives_its_lease(private_stack, gates):
    stack = private_stack(lease_seconds=8).up()

    gate = gates()
    slept = stack.run(agent=then(HALF, gate.command, FIXES))
    gate.reached()
    with asleep(stack, "bridge"):
        assert slept.wait().reason == "lease_expired"
    assert slept.repository.read(kept(slept), "half.txt") == "half"
    assert (slept.reason, slept.outcomes, agents_at(gate)) == ("lease_expired", ["lease_expired"], [])

    gate = gates()
    cut_off = stack.run(agent=then(writes("half.txt", "other\n"), gate.command, FIXES))
    gate.reached()
    with asleep(stack, "web"), asleep(stack, "worker"):
        until(lambda: not agents_at(gate), "the Bridge to stop the agent by itself")
    assert cut_off.wait().reason == "lease_expired"
    assert cut_off.repository.read(kept(cut_off), "half.txt") == "other"
