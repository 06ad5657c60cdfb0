"""Real CLIs, with a scripted model, use what `heyaira connect` saved for them."""

import subprocess

import pytest

from tests.agent_clis import environment, log_in
from tests.scripted_model import Call, Say, ScriptedModel, steps

pytestmark = pytest.mark.real_cli


@pytest.mark.parametrize(
    ("client", "command"),
    [
        ("claude-code", ["claude", "--allowedTools", "mcp__heyaira", "--print", "Note it down."]),
        (
            "codex",
            ["codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox", "Go."],
        ),
    ],
)
def test_the_client_creates_a_task_through_the_saved_entry(stack, tmp_path, client, command):
    goal = f"Written down by {client}"
    with ScriptedModel(steps(Call("task_create", {"goal": goal}), Say("Done."))) as model:
        log_in(command[0], tmp_path, model)
        stack.cli("connect", client, env={"HOME": str(tmp_path)})
        env = environment(tmp_path, model)
        ran = subprocess.run(command, cwd=tmp_path, env=env, input="", capture_output=True, text=True)

    assert [task["title"] for task in stack.get("tasks", search=goal)["tasks"]] == [goal], ran
