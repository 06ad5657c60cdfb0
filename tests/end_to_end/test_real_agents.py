"""Real CLI with a scripted model: `heyaira run` on a real stack, inside the sandbox."""

import re

import pytest

from tests import agent_clis
from tests.harness.agents import CHECK, FIXES, WRONG
from tests.harness.waiting import until
from tests.scripted_model import Answer, Refuse, Say, ScriptedModel, Shell, by_role, steps

# Four starts of a heavy CLI, on a loaded machine.
SLOWEST_SECONDS = 600

pytestmark = [pytest.mark.real_cli, pytest.mark.timeout(2 * SLOWEST_SECONDS)]


def worker(turn):
    """Wrong at first, and right once it is shown the failing output."""
    return steps(Shell(FIXES if "2 + 3 gave 6" in turn.text else WRONG), Say("Changed add.sh."))(turn)


def verifier(turn):
    """Runs the diff that the prompt suggests, and judges by what it shows."""
    if not turn.results:
        checkout = re.search(r"candidate is at `(.+?)`", turn.text)[1]
        return Shell(f"cd {checkout} && {re.search(r'git diff [0-9a-f]+ [0-9a-f]+', turn.text)[0]} | cat")
    result = "pass" if "$1 + $2" in turn.results[0] else "fail"
    evidence = [{"path": "add.sh", "lines": None}, {"check": "check-1"}]
    return Answer(
        {"results": [{"criterion": "goal", "result": result, "feedback": "", "evidence": evidence}]}
    )


@pytest.fixture
def model():
    with ScriptedModel(by_role(worker, verifier)) as model:
        yield model


@pytest.fixture
def run(private_stack, model):
    stack = private_stack()
    home = stack.folder / "user"
    stack.env |= agent_clis.environment(home, model)
    for name in agent_clis.NAMES:
        agent_clis.log_in(name, home, model)

    def run(*options):
        arguments = ("run", "Make add.sh add.", "--check", CHECK, "--detach", *options)
        task = stack.task(stack.cli_json(*arguments, cwd=stack.repository().path)["id"])
        until(lambda: stack.get(f"tasks/{task.id}/wait")["at_rest"], task, SLOWEST_SECONDS)
        return task.refresh()

    return run


@pytest.mark.parametrize(
    ("agent", "judge"),
    [("claude", "codex"), ("codex", "gemini"), ("gemini", "opencode"), ("opencode", "claude")],
)
def test_wrong_work_is_corrected_and_accepted(run, agent, judge):
    task = run("--agent", agent, "--verifier", judge)
    assert (task.phase, task.outcomes) == ("done", ["candidate", "verdict"] * 2)
    assert len({attempt.session_id for attempt in task.attempts} - {None}) >= 3
    assert task.attempts[0].tokens == 2200
    assert "Changed add.sh." in task.log() and agent_clis.KEY not in task.log()


def test_quota_refusal_blocks_and_shows_the_reset(run, model):
    model.script = steps(Refuse("quota"))
    task = run("--agent", "claude")
    assert task.reason == "quota_exhausted"
    assert "2100" in task.blocker.detail
