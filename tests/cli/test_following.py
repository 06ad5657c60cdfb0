"""Waiting, interrupting, and losing the server."""

import json
import signal

from tests.cli.arguments import run
from tests.cli.relay import Relay
from tests.harness.agents import FIXES, then


def read_until(stream, words):
    lines = []
    while not lines or words not in lines[-1]:
        lines.append(stream.readline())
        assert lines[-1], f"'{words}' never came: {lines}"
    return "".join(lines)


def test_ctrl_c_detaches_and_a_timeout_exits_124(stack, repository, gate):
    with stack.spawn(*run(then(gate.command, FIXES)), cwd=repository.path) as process:
        read_until(process.stderr, "working")
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate()
    [task] = stack.get("tasks", workspace=repository.path.name)["tasks"]
    assert process.returncode == 130
    assert f"heyaira cancel {task['id']}" in stderr

    assert stack.cli_json("wait", task["id"], "--timeout", "0.2", exits=124)["phase"] == "running"
    gate.open()
    assert stack.cli_json("wait", task["id"])["phase"] == "done"


def test_wait_says_what_a_task_waits_on_and_exits_1_when_it_is_cancelled(stack, gate):
    parent = stack.run(agent=gate.command)
    child = stack.run(after=parent)
    with stack.spawn("wait", child.id) as process:
        assert str(parent.id) in read_until(process.stderr, "Waiting for ").splitlines()[-1]
        child.act("cancel")
        stdout, _ = process.communicate()
    parent.act("cancel")
    assert (process.returncode, stdout.split(":")[0]) == (1, f"Task {child.id} cancelled")


def test_wait_rides_out_a_loss_of_the_server_and_repeats_no_step(stack, gate):
    task = stack.run(agent=then(gate.command, FIXES))
    with Relay(stack) as relay, stack.spawn("wait", task.id, env=relay.env) as process:
        before = read_until(process.stderr, "working")
        relay.cut()
        read_until(process.stderr, "Lost the server")
        gate.open()
        task.wait()
        relay.mend()
        _, after = process.communicate()
    assert process.returncode == 0
    assert ((before + after).count("working"), after.count("accepted")) == (1, 1)


def test_a_lost_reply_to_run_creates_one_task(stack, unstarted):
    earlier = stack.run().wait()
    agent = earlier.profiles.worker.name
    arguments = ("run", "Twice?", "--check", "true", "--agent", agent, "--verifier", "none", "--json")
    with Relay(stack, lose_reply_to=b"POST /api/v1/tasks") as relay:
        ran = unstarted.cli(*arguments, cwd=earlier.repository.path, env=relay.env)

    assert "Lost the server" in ran.stderr
    tasks = stack.get("tasks", workspace=earlier.workspace)["tasks"]
    assert [task["id"] for task in tasks] == [json.loads(ran.stdout)["id"], earlier.id]


def test_logs_follow_prints_as_it_happens_and_ends_at_rest(stack, gate):
    task = stack.run(agent=then("echo before", gate.command, "echo after", FIXES))
    with stack.spawn("logs", task.id, "--follow", "--stream", "agent") as process:
        read_until(process.stdout, "before")
        gate.open()
        read_until(process.stdout, "after")
        process.communicate()
    assert (process.returncode, task.refresh().at_rest) == (0, True)
