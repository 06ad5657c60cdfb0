"""Each way that a task can settle, through every reader at once. Synthetic agents."""

import json
from dataclasses import dataclass, field
from datetime import timedelta

import pytest
import tomlkit
from standardwebhooks import Webhook

from tests.harness.agents import CHECK, FIXES, WRONG, by_attempt, reports, then, writes
from tests.harness.gates import Gate
from tests.harness.waiting import until
from tests.settlement.readers import Readers, Receiver


@dataclass
class Scenario:
    agent: str
    ending: str
    outcomes: list[str]
    terms: dict = field(default_factory=dict)


JUDGED = ["candidate", "verdict"]
SCENARIOS = {
    "uncommitted work": Scenario(FIXES, "done", JUDGED),
    "failed check": Scenario(WRONG, "attempts_exhausted", JUDGED, {"limits": {"max_work_attempts": 1}}),
    "correction": Scenario(by_attempt(WRONG, FIXES), "done", JUDGED * 2),
    "idle correction": Scenario(by_attempt(WRONG, "true"), "no_change", [*JUDGED, "no_change"]),
    "rejected": Scenario(WRONG, "changes_requested", JUDGED, {"limits": {"auto_correct": False}}),
    "missing result": Scenario(
        then(FIXES, writes("out.md", " \n")),
        "missing_result",
        ["missing_result"],
        {"result_files": ["out.md"]},
    ),
    "automatic retry": Scenario(
        by_attempt(then(FIXES, "exit 1"), writes("notes.txt")),
        "done",
        ["agent_failed", *JUDGED],
        {"limits": {"retry_on": ["agent_failed"]}},
    ),
    "question": Scenario(then(FIXES, reports(question="Which?")), "needs_input", ["needs_input"]),
    "cancel": Scenario(then(FIXES, "sleep 600"), "cancelled", ["cancelled"]),
}


@dataclass
class Watched:
    task: object
    run: object
    readers: Readers


@pytest.fixture(scope="module")
def announced(fragile):
    """The webhook's receiver, its secret, and the file to which the node's hook appends."""
    heard = fragile.folder / "hook.jsonl"
    heard.touch()
    before = fragile.home.policy.read_text()
    fragile.home.policy.write_text(f'{before}\n[hooks.note]\ncommand = "cat >> {heard}"\n')
    with Receiver() as receiver:
        webhook = fragile.post("webhooks", url=receiver.url)
        yield receiver, webhook["secret"], heard
        fragile.request("DELETE", f"webhooks/{webhook['id']}")


@pytest.fixture(scope="module")
def watched(fragile, announced):
    """All scenarios side by side, held at a gate until their readers are attached."""
    with Gate() as gate:
        runs = {}
        for name, scenario in SCENARIOS.items():
            file = fragile.folder / f"{name}.toml"
            file.write_text(tomlkit.dumps({"goal": f"Readers: {name}", **scenario.terms}))
            options = [
                "--check",
                CHECK,
                "--verifier",
                "none",
                "--agent-command",
                then(gate.command, scenario.agent),
            ]
            runs[name] = fragile.spawn(
                "run", "--file", file, *options, "--json", cwd=fragile.repository().path
            )
        gate.reached(len(SCENARIOS))
        ids = {row["title"]: row["id"] for row in fragile.get("tasks", search="Readers")["tasks"]}
        tasks = {name: fragile.task(ids[f"Readers: {name}"]) for name in SCENARIOS}
        watched = {name: Watched(task, runs[name], Readers(fragile, task.id)) for name, task in tasks.items()}
        gate.open()
        tasks["cancel"].act("cancel")
        yield watched
        for run in runs.values():
            run.kill()
            run.communicate()


def ending(task):
    return (task["blocker"] or {}).get("reason", task["phase"])


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_reader_gets_the_one_final_status(watched, announced, name):
    scenario, task, run, readers = SCENARIOS[name], *vars(watched[name]).values()
    receiver, secret, heard = announced
    printed, waited = json.loads(run.communicate()[0]), readers.wait.result()

    for seen in (printed, json.loads(waited.stdout), readers.rest.result(), readers.mcp.result()):
        assert ending(seen) == scenario.ending
        assert [attempt["outcome"] for attempt in seen["attempts"]] == scenario.outcomes
    assert run.returncode == waited.returncode == (0 if scenario.ending == "done" else 1)

    *under_way, last = [entry for entry in readers.stream.result() if entry["phase"] not in (None, "ready")]
    assert (last["phase"], last["at_rest"]) == (printed["phase"], True)
    assert {(entry["status"], entry["at_rest"]) for entry in under_way} == {("in_progress", False)}

    def hooked():
        payloads = map(json.loads, heard.read_text().splitlines())
        return [payload for payload in payloads if payload["data"]["id"] == task.id]

    [delivered] = until(lambda: receiver.about(task), "the webhook")
    assert ending(delivered["data"]) == scenario.ending
    assert until(hooked, "the node's hook") == [delivered]
    for headers, body in receiver.deliveries:
        Webhook(secret).verify(body, headers)


def test_duration_is_the_agents_run_time(fragile, gate):
    task = fragile.run(agent=then("sleep 0.2", FIXES), policy={"setup": f"sleep 0.5 && {gate.command}"})
    gate.open()
    work = task.wait().attempts[0]
    setup = timedelta(seconds=0.5)
    assert timedelta(seconds=0.2) <= timedelta(seconds=work.duration_seconds)
    assert timedelta(seconds=work.duration_seconds) <= work.agent_exited_at - work.started_at - setup
    assert work.agent_exited_at <= work.completed_at
