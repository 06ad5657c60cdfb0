"""What `heyaira doctor` looks at. Each finding that is not `ok` says how to mend it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import filelock

from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.policy.file import load_policy
from bridge.policy.schema import BUILT_IN_RUNTIMES, Policy
from bridge.repository.program import OLDEST_GIT, installed_git
from bridge.runtimes import runtime_report
from bridge.sandbox.probe import find_sandbox
from heyaira.home import Home
from heyaira.stack import control
from heyaira.stack.launch import Launch
from heyaira.stack.pids import running
from heyaira.stack.preparation import enrolled_elsewhere
from heyaira.stack.readiness import failure_of, first_missing
from workflow.protocol.errors import HeyAiraError


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "note", "problem"]
    """A note is about something that nothing here relies on yet."""
    detail: str
    remedy: str = ""


def examine(home: Home) -> Iterator[Finding]:
    yield _git()
    yield _node(home, node) if (node := enrolled_elsewhere(home)) else _stack(home)
    try:
        policy = load_policy(BridgeHome(home.path))
    except HeyAiraError as error:
        policy = Policy()
        yield Finding("policy", "problem", error.message, f"Correct {home.policy}.")
    yield _sandbox(policy)
    yield from _runtimes(policy)
    for name, workspace in policy.workspaces.items():
        if workspace.path and not workspace.path.is_dir():
            remedy = f"Correct or remove [workspaces.{name}] in {home.policy}."
            yield Finding(f"workspace {name}", "note", f"{workspace.path} is gone.", remedy)


def _git() -> Finding:
    remedy = f"Install Git {'.'.join(map(str, OLDEST_GIT))} or newer."
    try:
        return Finding("git", "ok", installed_git()[1])
    except Blocked as error:
        return Finding("git", "problem", error.failure.detail, remedy)


def _stack(home: Home) -> Finding:
    again = "Run `heyaira down`, then `heyaira up --detach`."
    if not (settings := control.current(home)):
        if any(running(home).values()):
            return Finding("stack", "problem", "Its supervisor was killed.", again)
        return Finding("stack", "note", "Not running.", "`heyaira run` or `heyaira up` starts it.")
    if missing := first_missing(Launch(home, settings)):
        return Finding("stack", "problem", failure_of(home, missing), f"Mend that. {again}")
    return Finding("stack", "ok", f"running at {settings.url}")


def _node(home: Home, node: dict[str, Any]) -> Finding:
    """A home that works for a server elsewhere has no stack."""
    enrolled = f"{node.get('name')} of {node.get('url')}"
    try:
        with filelock.FileLock(BridgeHome(home.path).lock_file, timeout=0):
            remedy = "Start it with `heyaira bridge run` or `heyaira bridge service`."
            return Finding("node", "problem", f"{enrolled}; its Bridge is not running.", remedy)
    except filelock.Timeout:
        return Finding("node", "ok", f"{enrolled}; its Bridge is running")


def _sandbox(policy: Policy) -> Finding:
    sandbox = find_sandbox()
    if not sandbox.problem:
        return Finding("sandbox", "ok", f"{sandbox.kind} denied a read and a write")
    waived = bool(policy.workspaces) and all(each.sandbox == "none" for each in policy.workspaces.values())
    remedy = (
        "On Linux, install the system's bubblewrap package and allow user namespaces. To run agents "
        'unconfined instead, pass --no-sandbox, or set sandbox = "none" for the workspace.'
    )
    return Finding("sandbox", "note" if waived else "problem", sandbox.problem, remedy)


def _runtimes(policy: Policy) -> Iterator[Finding]:
    allowed = {name for workspace in policy.workspaces.values() for name in workspace.runtimes}
    for name in dict.fromkeys([*BUILT_IN_RUNTIMES, *policy.runtimes]):
        report = runtime_report(name, policy, os.environ)
        if not report.ready and name in allowed:
            yield Finding(name, "problem", report.problem, "Or take it out of `runtimes` in bridge.toml.")
        elif not report.ready:
            yield Finding(name, "note", report.problem)
        elif name in BUILT_IN_RUNTIMES:
            yield Finding(name, "ok", report.version or "installed")
