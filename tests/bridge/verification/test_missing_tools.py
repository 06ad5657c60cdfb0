"""A tool that is missing deep inside a command. Synthetic agents; the shells and runners are real."""

import subprocess

import pytest

from bridge.verification.missing import missing_in
from tests.bridge.sandbox.machine import write
from tests.harness import needs
from tests.harness.agents import CHECK, FIXES, WRONG, by_attempt, judges, then, writes
from tests.harness.repositories import SAMPLE

FILES = {
    "plain.sh": "linter --all\n",
    "by-env": "#!/usr/bin/env linter\n",
    "by-path": "#!/opt/linter\n",
    "Makefile": "direct:\n\tlinter\nby-shell:\n\tlinter > log\n",
}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("sh plain.sh", "linter"),
        ("bash plain.sh", "linter"),
        ("bash -c linter", "linter"),
        ("exec linter", "linter"),
        ("./by-env", "linter"),
        ("LC_ALL=C.UTF-8 timeout 9 linter", "linter"),
        ("./by-path", "./by-path"),
        ("make direct", "linter"),
        ("make by-shell", "linter"),
        (". /opt/linter.sh", "/opt/linter.sh"),
        ("bash /opt/linter.sh", "/opt/linter.sh"),
        ("python3 -m linter", "linter"),
        ("python3 -m linter.cli", "linter"),
        ("python3 -c 'import linter'", "linter"),
        ("node -e 'require(\"linter\")'", "linter"),
        ("linter 2>/dev/null", ""),
        ("echo 'user: not found'; echo 'Error: 404: page: not found'; false", None),
        ("echo 'refresh: /api/token'; echo 'test.sh: /api/users'; false", None),
        ("wc -l < /tmp/yet-to-be-written/out.csv", None),
        ("python3 -c 'import json.nothing'", None),
        ("node -e 'require(\"./calc\")'", None),
        ("bash yet-to-be-written.sh", None),
    ],
)
def test_what_a_command_did_not_find_is_read_from_its_output(tmp_path, command, name):
    if (program := command.split()[0]) in ("make", "node"):
        needs.program(program)
    write(tmp_path, FILES)
    ran = subprocess.run(f"exec 2>&1; {command}", shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert [each.name for each in missing_in(ran.stdout, ran.returncode)] == [name] * (name is not None)


def test_a_tool_that_the_base_lacks_too_blocks_and_a_retry_judges_the_same_commit(
    stack, tmp_path, monkeypatch
):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:/usr/bin:/bin")
    repository = stack.repository(SAMPLE | {"test.sh": SAMPLE["test.sh"] + "linter\n"})
    task = stack.run(repository=repository, verifier=judges()).wait()
    assert (task.reason, task.outcomes) == ("missing_tool", ["candidate", "missing_tool"])
    assert "needs `linter`" in task.blocker.detail
    write(tmp_path, {"bin/linter": "#!/bin/sh\n"})
    assert (task.act("retry").wait().phase, len(task.attempts)) == ("done", 3)


def test_the_work_is_blamed_for_what_it_lost_or_had_to_supply_and_for_nothing_else(stack):
    files = {"lib.sh": "", "calc.py": "", "use.py": "import calc\nassert calc.add\n"}
    repository = stack.repository(SAMPLE | files)
    pretends = writes("add.sh", "echo 'sh: 1: linter: not found' >&2; exit 127\n")
    blocked, failed = "missing_tool", "attempts_exhausted"
    cases = [
        (FIXES, "python3 -S -m pytest", blocked),
        (FIXES, f"{CHECK} && python3 -S -m mypy .", blocked),
        (FIXES, "sh -c linter 2>/dev/null", blocked),
        (FIXES, "./test.sh", "missing_evidence"),
        (FIXES, f"{CHECK} &&", "missing_evidence"),
        (WRONG, "./add.sh | grep 5", failed),
        (pretends, "sh add.sh", failed),
        (writes("add.sh", "calculator $1 + $2\n"), CHECK, failed),
        (writes("calc.py", "import numbers2\n"), "python3 -B use.py", failed),
        (then(WRONG, "rm calc.py"), "python3 -B use.py", failed),
        (WRONG, "python3 -c 'import multiply'", failed),
        (WRONG, "python3 -c 'import divide'", failed),
        (WRONG, ". ./lib.sh && multiply 2 3", failed),
        (WRONG, "./build/app", failed),
    ]
    terms = {"repository": repository, "goal": "Write multiply.", "limits": {"max_work_attempts": 1}}
    tasks = [stack.run(agent, check, **terms) for agent, check, _ in cases]
    declaring = {"repository": stack.repository(SAMPLE | {"requirements.txt": "divide\n"})}
    tasks.append(stack.run(FIXES, "python3 -c 'import divide'", **terms | declaring))
    assert [task.wait().reason for task in tasks] == [*(reason for *_, reason in cases), blocked]


def test_a_missing_agent_or_document_blocks_before_any_start(stack):
    tasks = [stack.run("no-such-agent --headless"), stack.run(documents=["add.sh", "docs/absent.md"])]
    assert [task.wait().reason for task in tasks] == ["missing_tool", "preparation_failed"]
    assert [task.attempts[0].session_id for task in tasks] == [None, None]
    assert "`no-such-agent`" in tasks[0].blocker.detail and "docs/absent.md" in tasks[1].blocker.detail


def test_work_that_removes_the_workdir_fails_and_can_be_corrected(stack):
    repository = stack.repository({f"api/{name}": text for name, text in SAMPLE.items()} | {"test.sh": ""})
    agent = by_attempt("cd ..; rm -r api", then("git checkout HEAD^ api", "cd api", FIXES))
    task = stack.run(agent, repository=repository, workdir="api", verifier=judges(path="test.sh")).wait()
    assert (task.phase, task.outcomes) == ("done", ["candidate", "verdict"] * 2)
