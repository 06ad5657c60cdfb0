"""Real CLIs, with a scripted model, use what `heyaira connect` saved for them."""

import subprocess

import pytest

from tests.agent_clis import environment, log_in
from tests.scripted_model import Call, Say, ScriptedModel, steps

pytestmark = pytest.mark.real_cli

GOAL = "Written down by Codex"


@pytest.fixture
def connected(stack, tmp_path):
    with ScriptedModel(steps(Call("task_create", {"goal": GOAL}), Say("Done."))) as model:

        def run(client, *command):
            log_in(command[0], tmp_path, model)
            stack.cli("connect", client, env={"HOME": str(tmp_path)})
            env = environment(tmp_path, model) | {"MCP_TIMEOUT": "120000"}
            return subprocess.run(command, cwd=tmp_path, env=env, input="", capture_output=True, text=True)

        yield run


def test_codex_creates_a_task(stack, connected):
    # Otherwise Codex starts its turn without a server that is slow to answer.
    waits = ("-c", "mcp_servers.heyaira.required=true", "-c", "mcp_servers.heyaira.startup_timeout_sec=120")
    approves = ("-c", 'mcp_servers.heyaira.default_tools_approval_mode="approve"')
    ran = connected("codex", "codex", "exec", "--skip-git-repo-check", *waits, *approves, "Go.")
    assert [task["title"] for task in stack.get("tasks", search=GOAL)["tasks"]] == [GOAL], ran.stderr


def test_claude_code_completes_its_handshake(stack, connected):
    listed = connected("claude-code", "claude", "mcp", "list").stdout
    [line] = [line for line in listed.splitlines() if line.startswith(f"heyaira: {stack.url}/mcp")]
    assert line.endswith("Connected")
