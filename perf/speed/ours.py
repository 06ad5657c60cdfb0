"""HeyAira with its defaults, through each door: sandbox on, durable commits, signed receipt."""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bridge.policy.allow import runtime_for
from heyaira.stack.pids import PROCESSES, SUPERVISOR
from perf.speed.work import CHECK, GOAL, PATH, PATIENCE_SECONDS, SLOTS, Agent, NotDoneError
from tests.harness.repositories import Repository
from tests.harness.stack import Stack

Json = dict[str, Any]


class HeyAira:
    def __init__(self, folder: Path, agent: Agent) -> None:
        self.stack = Stack(folder, slots=SLOTS, env={"PATH": PATH})
        self._agent = str(agent.program)

    def __enter__(self) -> "HeyAira":
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.down()

    def ways(self, repository: Repository) -> dict[str, Callable[[], Json]]:
        """Each way to have a task done. The first `run` starts the stack and allows the repository."""
        self.run(repository)
        bases = {"commit": repository.git("rev-parse", "HEAD"), "branch": "main"}
        return {
            f"{name}, {kind}": partial(door, self.request(repository, base))
            for name, door in (("REST", self.by_rest), ("MCP", self.by_mcp))
            for kind, base in bases.items()
        } | {"heyaira run": partial(self.run, repository)}

    def request(self, repository: Repository, base: str) -> Json:
        where = {"workspace": repository.path.name, "base": base}
        who = {"worker": runtime_for(self._agent), "verifier": None}
        return {"goal": GOAL, "criteria": [{"command": CHECK}], "dispatch": where | who}

    def by_rest(self, request: Json) -> Json:
        return _proved(self._rest_of(self.stack.post("tasks", **request)))

    def by_mcp(self, request: Json) -> Json:
        task = self._tool("task_create", request)
        return _proved(_at_rest(task, lambda: self._tool("task_wait", {"task_id": task["id"]})))

    def run(self, repository: Repository) -> Json:
        options = ("--check", CHECK, "--agent-command", self._agent, "--verifier", "none")
        return _proved(self.stack.cli_json("run", GOAL, *options, cwd=repository.path))

    def burst(self, request: Json, tasks: int) -> list[float]:
        """When each task that got done was seen to be."""
        dispatched = [self.stack.post("tasks", **request) for _ in range(tasks)]
        return [time.time() for task in dispatched if _is_proved(self._rest_of(task))]

    def processes(self) -> dict[str, int]:
        return {name: self.stack.pid(name) for name in (*PROCESSES, SUPERVISOR)}

    def _rest_of(self, task: Json) -> Json:
        return _at_rest(task, lambda: self.stack.get(f"tasks/{task['id']}/wait"))

    def _tool(self, name: str, arguments: Json) -> Json:
        """The bare call, as for REST: a client library's own time is no part of the server's."""
        params = {"name": name, "arguments": arguments}
        reply = self.stack.http.request(
            "POST",
            f"{self.stack.url}/mcp",
            headers={
                "Authorization": f"Bearer {self.stack.token}",
                "Accept": "application/json, text/event-stream",
                "MCP-Protocol-Version": "2025-11-25",
            },
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
        )
        if b'"structuredContent"' not in reply.data:
            raise NotDoneError(f"{name} answered {reply.status}: {reply.data[:500]!r}")
        return reply.json()["result"]["structuredContent"]


def _at_rest(task: Json, wait: Callable[[], Json]) -> Json:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not task["at_rest"] and time.monotonic() < deadline:
        task = wait()
    return task


def _is_proved(task: Json) -> bool:
    confined = all(attempt["sandbox"] not in (None, "none") for attempt in task["attempts"])
    return task["phase"] == "done" and task["receipt"] is not None and confined


def _proved(task: Json) -> Json:
    if not _is_proved(task):
        raise NotDoneError(f"not done in a sandbox, with a receipt: {json.dumps(task)}")
    return task
