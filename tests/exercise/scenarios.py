"""The nine scenarios. Each docstring is the right result, as the table shows it."""

import json
import signal

from tests.exercise.crews import MISTAKE, UNKNOWABLE, first
from tests.settlement.traces import agents_at


def successful_work(run):
    """done; the receipt holds offline, its check run again"""
    task = run.rest(run.dispatch())
    expect(task, "done", ["candidate", "verdict"])
    assert task.attempts[0].session_id != task.attempts[1].session_id
    receipt = run.stack.folder / "receipt.json"
    receipt.write_text(json.dumps(run.call("task_receipt", task_id=task.id)))
    checked = run.stack.cli_json("receipt", "verify", receipt, "--repo", run.repository.path, "--rerun")
    assert checked["candidate"] == task.candidate.sha


def rejection_and_correction(run):
    """wrong work rejected; the correction is done"""
    task = run.rest(run.dispatch(MISTAKE))
    expect(task, "done", ["candidate", "verdict"] * 2)
    assert run.phases(task.id).count("changes_requested") == 1
    assert task.candidate.sha == task.attempts[2].commit != task.attempts[0].commit


def missing_tool(run):
    """blocked, missing_tool; no agent started"""
    run.gate.open()
    task = run.rest(run.dispatch(first(run.gate.command), tools=["no-such-tool"]))
    expect(task, "missing_tool", ["missing_tool"])
    assert (task.attempts[0].session_id, run.gate.arrivals) == (None, 0)


def missing_evidence(run):
    """blocked, missing_evidence; not held against the worker"""
    task = run.rest(run.dispatch(criteria=[UNKNOWABLE]))
    expect(task, "missing_evidence", ["candidate", "verdict"])
    assert "changes_requested" not in run.phases(task.id)


def cancellation(run):
    """cancelled for good; agent ended; half its work kept"""
    task_id = halfway(run)
    run.call("task_cancel", task_id=task_id)
    expect_cut_short(run, task_id, "cancelled")
    assert run.refusal("task_retry", task_id=task_id) == "wrong_phase"


def lease_expiry(run):
    """blocked, lease_expired; on waking the node ends the agent and keeps its work"""
    task_id = halfway(run)
    run.node.process.send_signal(signal.SIGSTOP)
    try:
        expect(run.rest(task_id), "lease_expired", ["lease_expired"])
    finally:
        run.node.process.send_signal(signal.SIGCONT)
    expect_cut_short(run, task_id, "lease_expired")


def stale_verdict(run):
    """a passing verdict that arrives after a revision accepts nothing"""
    run.wire.hold_verdicts()
    task_id = run.dispatch()
    run.under_way_until(task_id, run.wire.verdict_sent.is_set)
    run.call("task_revise", task_id=task_id, criteria=[{"command": "false"}], limits={"max_work_attempts": 1})
    run.wire.mend()
    run.rest(task_id)
    run.wait_until_delivered()
    task = run.task(task_id)
    expect(task, "attempts_exhausted", ["candidate", "superseded", "candidate", "verdict"])
    assert task.contract.revision == 2


def doubled_requests_and_events(run):
    """one task, one run of the agent, one acceptance"""
    run.gate.open()
    run.wire.doubling = True
    [task_id] = {run.dispatch(first(run.gate.command), idempotency_key=run.node.name) for _ in range(2)}
    task = run.rest(task_id)
    run.wait_until_delivered()
    expect(task, "done", ["candidate", "verdict"])
    events = [times for (path, _), times in run.wire.calls.items() if path.endswith("/events")]
    assert events and min(events) >= 2
    phases = run.phases(task_id)
    assert (run.gate.arrivals, len(phases)) == (1, len(set(phases))), phases


def restart_without_reexecution(run):
    """Bridge, web and worker killed: blocked, interrupted; the agent ran once; work kept"""
    task_id = halfway(run)
    run.stack.kill("web")
    run.stack.kill("worker")
    run.node.process.kill()
    run.node.process.wait()
    run.start_bridge()
    expect_cut_short(run, task_id, "interrupted")


SCENARIOS = (
    successful_work,
    rejection_and_correction,
    missing_tool,
    missing_evidence,
    cancellation,
    lease_expiry,
    stale_verdict,
    doubled_requests_and_events,
    restart_without_reexecution,
)


def expect(task, ending, outcomes):
    """`ending` is the blocker's reason, or else the phase."""
    seen = (task.blocker.reason if task.blocker else task.phase, [each.outcome for each in task.attempts])
    assert seen == (ending, outcomes), f"Expected {ending} after {outcomes}, got {seen}. {task.blocker}"
    assert bool(task.receipt) == (ending == "done")


def halfway(run):
    """A task whose agent has written half.txt, and waits at the gate."""
    task_id = run.dispatch(first(f"echo half > half.txt && {run.gate.command}"))
    run.under_way_until(task_id, lambda: run.gate.arrivals)
    return task_id


def expect_cut_short(run, task_id, ending):
    run.rest(task_id)
    run.wait_until_delivered()
    task = run.task(task_id)
    expect(task, ending, [ending])
    assert (run.gate.arrivals, agents_at(run.gate)) == (1, [])
    assert run.repository.read(task.attempts[0].commit, "half.txt") == "half"
