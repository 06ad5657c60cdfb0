"""One crew's run: a node of its own, and an operator who speaks nothing but MCP."""

import json
from contextlib import ExitStack, contextmanager
from functools import partial

import tomlkit
from anyio.from_thread import start_blocking_portal

from tests.doors.clients import call, mcp_client
from tests.exercise.crews import GOAL, PROGRAMS
from tests.exercise.wire import Wire
from tests.harness.agents import CHECK
from tests.harness.gates import Gate
from tests.harness.nodes import Node
from tests.harness.waiting import until
from workflow.protocol.views import TaskDetail

# A real model, or a heavy CLI on a loaded machine.
PATIENCE_SECONDS = 900


class Run:
    def __init__(self, stack, crew, name, cleanup):
        self.stack, self._cleanup = stack, cleanup
        self.wire = cleanup.enter_context(Wire(stack.url))
        self.node = Node(stack, name, "true", self.wire.url)
        self.node.env = crew.environment | self.node.env
        self.repository = self.node.repository
        runtimes = sorted({crew.worker["runtime"], crew.verifier["runtime"]})
        policy = {
            "workspaces": {name: {"path": str(self.repository.path), "runtimes": runtimes}},
            "runtimes": {program: {"command": command} for program, command in PROGRAMS.items()},
        }
        (self.node.home / "bridge.toml").write_text(tomlkit.dumps(policy))
        self.start_bridge()

        self._portal = cleanup.enter_context(start_blocking_portal())
        connecting = mcp_client(stack.url, stack.post("tokens")["token"])
        self._client = cleanup.enter_context(self._portal.wrap_async_context_manager(connecting))
        self._crew, self._name = crew, name
        self._verifier = self.call("profile_save", name=f"{name}-verifier", **crew.verifier)["name"]

    def start_bridge(self):
        self.node.start(self._cleanup)

    @contextmanager
    def scenario(self):
        """Whatever a failed scenario leaves, the next finds a free slot and a sound wire."""
        with ExitStack() as self._leftovers:
            self.gate = self._leftovers.enter_context(Gate())
            self._leftovers.callback(self.wire.mend)
            yield self

    def call(self, tool, **arguments):
        return self._portal.call(partial(call, self._client, tool, **arguments))

    def refusal(self, tool, **arguments):
        """The error's code, or None if the call was taken."""
        result = self._portal.call(self._client.call_tool, tool, arguments)
        return json.loads(result.content[0].text)["code"] if result.is_error else None

    def dispatch(self, *instructions, criteria=(), tools=(), **fields):
        worker = self.call("profile_save", name=f"{self._name}-worker", tools=[*tools], **self._crew.worker)
        where = {"node": self._name, "workspace": self._name, "base": "main"}
        task_id = self.call(
            "task_create",
            goal="\n\n".join([GOAL, *instructions]),
            criteria=[{"command": CHECK}, *criteria],
            dispatch=where | {"worker": worker["name"], "verifier": self._verifier},
            **fields,
        )["id"]
        self._leftovers.callback(self.refusal, "task_cancel", task_id=task_id)
        return task_id

    def task(self, task_id):
        return TaskDetail.model_validate(self.call("task_get", task_id=task_id))

    def rest(self, task_id):
        until(lambda: self.call("task_wait", task_id=task_id)["at_rest"], "a rest", PATIENCE_SECONDS)
        return self.task(task_id)

    def under_way_until(self, task_id, condition):
        until(lambda: condition() or self.task(task_id).at_rest, "the task to get there", PATIENCE_SECONDS)
        assert condition(), f"The task came to rest too early: {self.task(task_id).blocker}"

    def phases(self, task_id):
        entries = self.call("task_history", task_id=task_id, limit=500)["entries"]
        return [entry["phase"] for entry in entries if entry["kind"] == "phase"]

    def wait_until_delivered(self):
        """The server has every event that the Bridge had to send."""
        until(lambda: not any((self.node.home / "bridge/outbox").iterdir()), "an empty outbox")
