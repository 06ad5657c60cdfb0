"""Whether the policy allows a task, and on what terms."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.policy.earlier import honoured_settings
from bridge.policy.file import load_policy
from bridge.policy.handover import Handover, take_handover
from bridge.policy.lock import policy_lock
from bridge.policy.schema import Policy, Settings, Workspace
from workflow.protocol.contract import Contract, ProfileSnapshot
from workflow.protocol.errors import BadInput, Forbidden
from workflow.protocol.jobs import Pin
from workflow.protocol.node import policy_digest
from workflow.protocol.reasons import Reason


@dataclass(frozen=True)
class Grant:
    policy: Policy
    name: str
    workspace: Workspace
    """With the settings that this task was dispatched under, and `sandbox` as it applies to this task."""
    environment: Mapping[str, str]
    """Where allowed variables take their values from: the shell that ran the task, else the Bridge's own."""
    digest: str
    checks: Sequence[str] = ()
    """Commands that the node's owner typed, as opposed to those that only the server vouches for."""


def grant_contract(home: BridgeHome, contract: Contract, handover: str | None) -> Grant:
    """For an attempt or a merge. Blocks with `policy_denied` or `policy_changed`."""
    policy = _allowed(home, contract)
    handed = _handed(home, handover, contract.workspace, contract.task)
    for settings in _honoured(home, policy, contract):
        if _digest(policy, settings, contract) == contract.policy:
            return _grant(policy, contract, settings, handed)
    raise Blocked(
        Reason.POLICY_CHANGED,
        f"The setup, copy, env, read, sandbox or agent command of workspace '{contract.workspace}' "
        "changed in the node's bridge.toml after this task was dispatched.",
    )


def grant_pin(home: BridgeHome, pin: Pin, task: int) -> Grant:
    """For a dispatch whose contract is about to freeze. Its `digest` is the contract's policy."""
    policy = _allowed(home, pin)
    present = policy.workspaces[pin.workspace].settings
    handed = _handed(home, pin.handover, pin.workspace, task)
    wanted = handed.settings_digest if handed else present.settings_digest
    asked = (settings for settings in _honoured(home, policy, pin) if settings.settings_digest == wanted)
    return _grant(policy, pin, next(asked, present), handed)


def allowed_workspace(home: BridgeHome, project: str, name: str) -> tuple[Policy, Workspace]:
    try:
        policy = load_policy(home)
    except BadInput as error:
        raise Blocked(Reason.POLICY_DENIED, f"The node's policy cannot be read. {error.message}") from None
    workspace = policy.workspaces.get(name)
    if workspace is None or workspace.project != project:
        raise _denied(f"workspace '{name}' for project '{project}'")
    return policy, workspace


def _handed(home: BridgeHome, name: str | None, workspace: str, task: int) -> Handover | None:
    try:
        return take_handover(home, name, workspace, task) if name else None
    except Forbidden as refusal:
        raise Blocked(Reason.POLICY_DENIED, refusal.message) from None


def _allowed(home: BridgeHome, terms: Contract | Pin) -> Policy:
    policy, _ = allowed_workspace(home, terms.project, terms.workspace)
    for profile in filter(None, (terms.worker, terms.verifier)):
        _allow_profile(policy, terms.workspace, profile)
    return policy


def _honoured(home: BridgeHome, policy: Policy, terms: Contract | Pin) -> Iterator[Settings]:
    """Lazily: the present settings nearly always fit, and the `run` that dispatched still holds the lock."""
    yield policy.workspaces[terms.workspace].settings
    with policy_lock(home):
        _, workspace = allowed_workspace(home, terms.project, terms.workspace)
        honoured = honoured_settings(home, terms.workspace, workspace.settings)
    yield from honoured


def _allow_profile(policy: Policy, name: str, profile: ProfileSnapshot) -> None:
    workspace = policy.workspaces[name]
    if profile.runtime not in workspace.runtimes:
        raise _denied(f"runtime '{profile.runtime}' in workspace '{name}'")
    if profile.account not in workspace.accounts or not policy.account(profile.runtime, profile.account):
        raise _denied(f"account '{profile.account}' of runtime '{profile.runtime}' in workspace '{name}'")


def _denied(what: str) -> Blocked:
    return Blocked(Reason.POLICY_DENIED, f"The node's bridge.toml does not allow {what}.")


def _digest(policy: Policy, settings: Settings, terms: Contract | Pin) -> str:
    profiles = (terms.worker, terms.verifier)
    commands = [policy.runtime(profile.runtime).command_digest if profile else None for profile in profiles]
    return policy_digest(settings.settings_digest, commands)


def _grant(policy: Policy, terms: Contract | Pin, settings: Settings, handed: Handover | None) -> Grant:
    workspace = policy.workspaces[terms.workspace].with_settings(settings)
    if handed and handed.no_sandbox:
        workspace = workspace.model_copy(update={"sandbox": "none"})
    environment = handed.environment if handed else os.environ
    digest = _digest(policy, settings, terms)
    return Grant(policy, terms.workspace, workspace, environment, digest, handed.checks if handed else ())
