"""Claude Code as the MCP client: the real CLI, with a scripted model on loopback."""

import json
import subprocess

import pytest

from tests import agent_clis
from tests.scripted_model import Call, Say, ScriptedModel, steps

CREATE = "mcp__heyaira__task_create"


@pytest.mark.real_cli
def test_claude_code_finds_the_tool_and_creates_a_task(stack, tmp_path):
    server = {
        "type": "http",
        "url": f"{stack.url}/mcp",
        "headers": {"Authorization": f"Bearer {stack.token}"},
    }
    script = steps(
        Call("ToolSearch", {"query": f"select:{CREATE}", "max_results": 1}),
        Call(CREATE, {"goal": "Asked for by Claude Code."}),
        Say("Made."),
    )
    with ScriptedModel(script) as model:
        agent_clis.log_in("claude", tmp_path, model)
        command = [
            agent_clis.PROGRAMS / "claude",
            "--print",
            "--allowedTools=mcp__heyaira",
            "--strict-mcp-config",
        ]
        command += ["--mcp-config", json.dumps({"mcpServers": {"heyaira": server}})]
        env = agent_clis.environment(tmp_path, model)
        subprocess.run(command, input=b"Make a task.", env=env, cwd=tmp_path, check=True, timeout=200)
    [task] = stack.get("tasks", search="Asked for by Claude Code")["tasks"]
    assert f'"id":{task["id"]}' in model.turns[-1].results[-1].replace(" ", "")
