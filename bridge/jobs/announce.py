"""A task came to rest: its receipt goes into Git, its work to the remotes, and the news to the hooks."""

import json
from collections.abc import Callable
from functools import partial

from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.jobs.hooks import run_hooks
from bridge.policy.grant import allowed_workspace
from bridge.repository import repository_of
from bridge.repository.remotes import back_up, push_result
from bridge.supervision.stop import Stop
from workflow.protocol.jobs import Announce, Announced
from workflow.protocol.phases import FINAL


def announce(spec: Announce, task: int, home: BridgeHome, stop: Stop) -> Announced:
    """A step that fails holds up no other. The job then fails, and is tried again."""
    policy, workspace = allowed_workspace(home, spec.project, spec.workspace)
    repository = partial(repository_of, home, spec.workspace, workspace)
    candidate, branch, push, backup = spec.candidate, spec.branch, workspace.push, workspace.backup
    steps: list[Callable[[], object]] = []
    if spec.receipt and candidate:
        envelope = json.dumps(spec.receipt, indent=2).encode() + b"\n"
        steps.append(lambda: repository().kept.receipt(task, candidate, envelope))
        steps.append(lambda: repository().checkouts.expect_next_task())
    if push and candidate and branch:
        steps.append(lambda: push_result(repository().objects, push, task, branch, candidate))
    if backup:
        steps.append(lambda: back_up(repository().objects, backup, task))
    if branch and spec.phase in FINAL:
        steps.append(lambda: repository().branches.forget(task))
    if workspace.url:
        steps.append(lambda: repository().source.tidy())
    failures = []
    for step in steps:
        try:
            step()
        except Blocked as failure:
            failures.append(failure)
    run_hooks(policy.hooks, spec, home, stop)
    if failures:
        raise failures[0]
    return Announced()
