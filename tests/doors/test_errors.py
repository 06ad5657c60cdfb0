"""Whatever goes wrong, a caller gets a code and a message in plain words."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psycopg

from heyaira.stack.launch import Launch, Settings
from tests.doors.clients import mcp_client
from workflow.api.gate import Gate


def test_bad_name_is_explained_in_words(stack):
    error = stack.request("POST", "profiles", json={"name": "my worker", "runtime": "claude"}).json()
    assert (error["field"], "no spaces" in error["message"], "^" in error["message"]) == ("name", True, False)


def test_unforeseen_fault_is_json_at_every_door_and_its_cause_is_logged(private_stack):
    stack = private_stack().up()
    task = stack.post("tasks", goal="Plain")["id"]
    with psycopg.connect(Launch(stack.home, Settings.last(stack.home)).database_url) as connection:
        connection.execute("ALTER TABLE workflow_task RENAME TO mislaid")
    for path in (f"tasks/{task}", f"tasks/{task}/wait"):
        reply = stack.request("GET", path, retries=False)
        assert (reply.status, reply.json()["code"]) == (500, "internal_error")

    async def by_mcp():
        async with mcp_client(stack.url, stack.token) as client:
            return await client.call_tool("task_get", {"task_id": task})

    assert json.loads(asyncio.run(by_mcp()).content[0].text) == reply.json()
    assert "workflow_task" in stack.home.log("web").read_text()


def test_wait_that_a_shutdown_cancels_is_told_to_ask_again():
    async def cancelled(*_):
        asyncio.current_task().cancel()
        await asyncio.Future()

    async def ask():
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(Gate(cancelled))) as client:
            return await client.get("http://localhost/api/v1/tasks/1/wait")

    with ThreadPoolExecutor() as pool:
        reply = pool.submit(asyncio.run, ask()).result()
    assert (reply.status_code, reply.json()["code"]) == (503, "unavailable")
