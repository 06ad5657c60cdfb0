"""What commands on the node's own machine do to it, in their own process. The running Bridge is not asked."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bridge.home import BridgeHome, write_privately
from bridge.link import Link, load_membership
from bridge.policy.allow import Allowance, allow, runtime_for, workspace_name
from bridge.policy.earlier import replacement_record
from bridge.policy.file import load_policy
from bridge.policy.handover import Handover, leave_handover
from bridge.policy.lock import dispatching, policy_lock
from bridge.policy.schema import Policy, Workspace
from bridge.report import last_report, node_report, node_sandbox, send_report
from bridge.runtimes import folder_variables
from bridge.sandbox.environment import allowed_environment
from workflow.protocol.errors import HeyAiraError


@dataclass(frozen=True)
class Admitted:
    node: str
    name: str
    workspace: Workspace
    changes: list[str]
    handover: str
    """The name under which `handed` was left."""
    handed: Handover
    variables: list[str]


@contextmanager
def admitted(
    home: BridgeHome,
    allowance: Allowance,
    no_sandbox: bool = False,
    tasks: int = 1,
    checks: Sequence[str] = (),
) -> Iterator[Admitted]:
    """Dispatch inside the block: the server has this policy, and no other run can change it meanwhile.

    If the dispatch is refused, the policy is put back as it was.
    """
    with dispatching(home) as undo:
        name = workspace_name(load_policy(home), allowance)
        undo.callback(_publish_if_possible, home)
        for path in (home.policy_file, replacement_record(home, name)):
            undo.callback(_put_back, path, path.read_bytes() if path.exists() else None)
        allowed = allow(home, allowance)
        node = publish_policy(home)
        variables = variables_named(load_policy(home), [allowed.workspace])
        handover = Handover(
            workspace=name,
            settings_digest=allowed.workspace.settings_digest,
            environment=allowed_environment(os.environ, variables),
            runtimes=[*allowance.runtimes, *map(runtime_for, allowance.commands)],
            checks=list(checks),
            no_sandbox=no_sandbox,
            tasks=tasks,
        )
        left = leave_handover(home, handover)
        undo.callback((home.handovers / left).unlink, missing_ok=True)
        yield Admitted(node, name, allowed.workspace, allowed.changes, left, handover, variables)


def _put_back(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    elif content != path.read_bytes():
        write_privately(path, content.decode())


def _publish_if_possible(home: BridgeHome) -> None:
    with suppress(HeyAiraError):
        publish_policy(home)


def publish_policy(home: BridgeHome) -> str:
    """Tell the server at once what the policy allows. Returns the node's name."""
    membership = load_membership(home)
    with policy_lock(home):
        if last := last_report(home):
            sandbox, problem = last.sandbox, last.sandbox_problem
        else:
            sandbox, problem = node_sandbox().kind, node_sandbox().problem
        report = node_report(load_policy(home), sandbox, problem, os.environ)
        send_report(home, Link(membership.url, membership.token), report)
    return membership.name


def variables_named(policy: Policy, workspaces: Iterable[Workspace]) -> list[str]:
    """Beyond the usual ones, all that a task in one of `workspaces` could need."""
    names = {
        name
        for server in policy.mcp_servers.values()
        for name in (*server.env, server.bearer_token_env or "")
    }
    for workspace in workspaces:
        accounts = (
            policy.account(runtime, name) for runtime in workspace.runtimes for name in workspace.accounts
        )
        names.update(workspace.env, *(account.env for account in accounts if account))
        names.update(*map(folder_variables, workspace.runtimes))
    return sorted(names)
