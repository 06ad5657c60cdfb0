"""The MCP SDK's client against the running stack, with a synthetic agent."""

import asyncio
import json

from bridge import local
from bridge.home import BridgeHome
from bridge.policy.allow import Allowance, runtime_for
from tests.doors.clients import call, mcp_client, until_rest
from tests.harness.agents import CHECK, FIXES, WRONG, by_attempt

TOOLS = """project_overview profile_save task_create task_list task_get task_update task_dispatch task_revise
task_retry task_cancel task_merge task_wait task_history task_log task_diff task_receipt plan_create"""


def test_task_goes_from_creation_to_merged(stack):
    repository, agent = stack.repository(), by_attempt(WRONG, FIXES)
    with local.admitted(
        BridgeHome(stack.home.path), Allowance(repository.path, commands=[agent])
    ) as admitted:
        workspace = admitted.name

    async def operate():
        async with mcp_client(stack.url, stack.cli("token", "create").stdout.strip()) as client:
            [node] = [n for n in (await call(client, "project_overview"))["nodes"] if n["name"] == "local"]
            assert workspace in [each["name"] for each in node["workspaces"]]
            await call(client, "profile_save", name="learner", runtime=runtime_for(agent))
            created = await call(
                client, "task_create", goal="Make add.sh add.", criteria=[{"command": CHECK}]
            )
            task = {"task_id": created["id"]}
            await call(client, "task_dispatch", **task, workspace=workspace, worker="learner", version=1)
            done = await until_rest(client, created["id"])
            assert (done["phase"], len(done["attempts"])) == ("done", 4)
            assert done == stack.get(f"tasks/{created['id']}")
            assert (await call(client, "task_receipt", **task))["digest"] == done["receipt"]["digest"]
            assert "$1 + $2" in (await call(client, "task_diff", **task))["files"][0]["patch"]
            assert (await call(client, "task_log", **task))["chunks"]
            assert "changes_requested" in [
                e["phase"] for e in (await call(client, "task_history", **task))["entries"]
            ]
            await call(client, "task_merge", **task)
            assert (await call(client, "task_wait", **task))["merge"]["state"] == "merged"

    asyncio.run(operate())
    assert "$1 + $2" in (repository.path / "add.sh").read_text()


def test_tools_are_typed_and_annotated_and_errors_say_what_to_do(stack):
    async def look():
        async with mcp_client(stack.url, stack.token) as client:
            wrong = await client.call_tool("task_create", {"goal": "x", "criterias": []})
            return {tool.name: tool for tool in (await client.list_tools()).tools}, wrong

    tools, wrong = asyncio.run(look())
    assert set(tools) == set(TOOLS.split())
    assert all(tool.description and tool.output_schema for tool in tools.values())
    assert tools["task_wait"].annotations.read_only_hint and tools["task_cancel"].annotations.destructive_hint
    error = json.loads(wrong.content[0].text)
    assert (wrong.is_error, error["code"], error["field"]) == (True, "bad_input", "criterias")
    assert "Did you mean 'criteria'?" in error["message"]
