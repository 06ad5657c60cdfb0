"""Two web processes, two workers and three enrolled Bridges, driven by an OAuth client. Synthetic agents."""

import asyncio
import json
import subprocess
import sys
from contextlib import ExitStack
from itertools import cycle

import psutil
import pytest
from redis import AuthenticationError, Redis
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError
from redis.retry import Retry

from heyaira.stack.ports import free_port
from heyaira.stack.readiness import is_healthy
from tests.doors.clients import Browser, Vault, call, mcp_client, oauth, until_rest
from tests.harness.agents import CHECK, FIXES, then
from tests.harness.nodes import Node
from tests.harness.waiting import until


def add_replicas(stack, cleanup):
    """A second web process and a second worker on the stack's database. Returns the new address."""
    env, port = psutil.Process(stack.pid("web")).environ(), free_port()
    ready = stack.folder / "second-worker"
    for role in (["web", "--port", str(port)], ["worker"]):
        command = [sys.executable, "-m", "heyaira.server", *role]
        process = cleanup.enter_context(
            subprocess.Popen(command, env=env | {"HEYAIRA_READY_FILE": str(ready)})
        )
        cleanup.callback(process.terminate)
    until(lambda: is_healthy(port) and ready.exists(), "the replicas to start")
    return f"http://127.0.0.1:{port}"


def test_fleet_finishes_its_tasks_with_one_node_revoked_midway(private_stack, gate):
    stack = private_stack().up()
    with ExitStack() as cleanup:
        urls = cycle([add_replicas(stack, cleanup), stack.url])
        nodes = [Node(stack, name, then(gate.command, FIXES), next(urls)) for name in ("one", "two", "three")]
        for node in nodes:
            node.start(cleanup)
        first, _, revoked = [json.loads((node.home / "node.json").read_text()) for node in nodes]

        async def operate():
            browser = Browser(stack.post("login-links")["url"])
            async with mcp_client(stack.url, auth=oauth(stack.url, browser, Vault())) as client:
                task = {"goal": "Make add.sh add.", "criteria": [{"command": CHECK}]}
                tasks = [
                    await call(client, "task_create", **task, dispatch={"node": n.name}) for n in nodes * 2
                ]
                await asyncio.to_thread(gate.reached, 3)
                stack.cli("node", "revoke", "three")
                gate.open()
                return [await until_rest(client, task["id"]) for task in tasks]

        ended = [
            (task["node"], (task["blocker"] or {}).get("reason", task["phase"]))
            for task in asyncio.run(operate())
        ]
        assert ended == [("one", "done"), ("two", "done"), ("three", "authorization_lost")] * 2
        assert (gate.arrivals, nodes[2].process.wait(timeout=120)) == (5, 2)

        redis = Redis.from_url(first["broker_url"])
        redis.llen(f"node.{first['node_id']}")  # Its own queue is all that it may read.
        for forbidden in (
            ["LLEN", "heyaira"],
            ["LLEN", f"node.{revoked['node_id']}"],
            ["LPUSH", f"node.{first['node_id']}", "x"],
            ["KEYS", "*"],
        ):
            with pytest.raises(NoPermissionError):
                redis.execute_command(*forbidden)
        with pytest.raises(AuthenticationError):
            Redis.from_url(revoked["broker_url"], retry=Retry(NoBackoff(), 0)).ping()
