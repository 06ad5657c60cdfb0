"""An operator who sees one task through over REST, and writes down all that it saw and asked for."""

import time
from dataclasses import dataclass, field

import urllib3

from perf.faults.witness import CHECK
from tests.harness.stack import Stack

# Longer than any fault's effect, the lease included.
PATIENCE_SECONDS = 240


@dataclass
class Story:
    goal: str
    script: str
    workspace: str
    reviewed: bool
    cancel_after: float | None
    seen: list[dict] = field(default_factory=list)
    """Every state that was read, in order."""
    retried: list[dict] = field(default_factory=list)
    """The states from which the operator asked for a retry."""
    problem: str = ""


def call(stack: Stack, method: str, path: str, **options) -> tuple[int, dict]:
    """Sent again until the server answers. Creating carries a key and acting a version, so that is safe."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < give_up:
        try:
            reply = stack.request(method, path, retries=False, **options)
            if reply.status < 500:
                return reply.status, reply.json()
        except urllib3.exceptions.HTTPError:
            pass
        time.sleep(0.2)
    raise TimeoutError(f"The server did not answer {method} {path}")


def see_through(stack: Stack, story: Story, node: str, base: str) -> None:
    dispatch = {
        "node": node,
        "workspace": story.workspace,
        "base": base,
        "worker": "scripted",
        "verifier": "scripted" if story.reviewed else None,
    }
    request = {"goal": story.goal, "labels": [node], "criteria": [{"command": CHECK}], "dispatch": dispatch}
    status, task = call(stack, "POST", "tasks", json=request | {"idempotency_key": f"{node} {story.goal}"})
    if status >= 400:
        story.problem = f"was refused: {task}"
        return
    path = f"tasks/{task['id']}"
    story.seen.append(task)
    if story.cancel_after is not None:
        time.sleep(story.cancel_after)
        call(stack, "POST", f"{path}/cancel", json={})
    give_up = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < give_up:
        status, task = call(stack, "GET", f"{path}/wait", fields={"timeout": 2})
        if status >= 400:
            story.problem = f"is gone: {task}"
            return
        story.seen.append(task)
        if not task["at_rest"]:
            continue
        if not task["blocker"] or task["blocker"]["reason"] not in ("interrupted", "agent_failed"):
            return
        story.retried.append(task)
        room = {"attempts": 2 + len(story.retried)} if task["attempts"][-1]["purpose"] == "work" else {}
        call(stack, "POST", f"{path}/retry", json={"version": task["version"], **room})
        give_up = time.monotonic() + PATIENCE_SECONDS
    story.problem = f"is stuck in {task['phase']}"
