"""Adding a repository, its runtimes and its settings to the policy."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from bridge.home import BridgeHome
from bridge.policy.earlier import note_replacement
from bridge.policy.file import edit_policy, load_policy
from bridge.policy.handover import runtimes_in_use
from bridge.policy.lock import policy_lock
from bridge.policy.schema import Policy, Workspace
from workflow.protocol import limits
from workflow.protocol.contract import DEFAULT, RUN_COMMAND_PREFIX
from workflow.protocol.errors import BadInput
from workflow.protocol.schema import digest_of


@dataclass(frozen=True)
class Allowance:
    repository: Path
    """Its top folder."""
    runtimes: Sequence[str] = ()
    commands: Sequence[str] = ()
    """Custom programs. Each becomes the runtime that `runtime_for` names."""
    workspace: str | None = None
    """Left out: the name that the repository has already, else its folder's, made unique."""
    project: str = DEFAULT
    setup: str | None = None
    """Replaces the saved one; "" removes it."""
    first_setup: str | None = None
    """Used only if the workspace is new and `setup` is left out."""
    copy: Sequence[str] = ()
    env: Sequence[str] = ()


@dataclass(frozen=True)
class Allowed:
    name: str
    workspace: Workspace
    changes: list[str] = field(default_factory=list)
    """What was added to the policy, a phrase each, for the user."""


def runtime_for(command: str) -> str:
    """Named by content, so that another run's command never replaces the one that a task is using."""
    return RUN_COMMAND_PREFIX + digest_of(command).removeprefix("sha256:")[:12]


def workspace_at(policy: Policy, repository: Path, project: str = DEFAULT) -> str | None:
    places = ((name, each.path) for name, each in policy.workspaces.items() if each.project == project)
    return next((name for name, path in places if path and path.resolve() == repository.resolve()), None)


def allow(home: BridgeHome, allowance: Allowance) -> Allowed:
    with policy_lock(home):
        policy = load_policy(home)
        name = workspace_name(policy, allowance)
        before = policy.workspaces.get(name)
        commands = {runtime_for(command): command for command in allowance.commands}
        values = _new_values(before, allowance, [*allowance.runtimes, *commands])
        if before and not values:
            return Allowed(name, before)
        tables = {
            ("runtimes", key): {"command": commands[key]} for key in commands if key not in policy.runtimes
        }
        stale = _stale_commands(home, policy, values.get("runtimes", []), keep=commands.keys())
        if stale:
            values["runtimes"] = [runtime for runtime in values["runtimes"] if runtime not in stale]
        elsewhere = {
            key for other, each in policy.workspaces.items() if other != name for key in each.runtimes
        }
        dropped = {("runtimes", key): {"command": policy.runtimes[key].command} for key in stale - elsewhere}
        edit_policy(home, {**tables, ("workspaces", name): values}, dropped)
        after = load_policy(home).workspaces[name]
        if before and before.settings_digest != after.settings_digest:
            note_replacement(home, name, before.settings, after.settings)
        return Allowed(name, after, [_phrase(key, value, before) for key, value in values.items()])


def workspace_name(policy: Policy, allowance: Allowance) -> str:
    if name := allowance.workspace:
        taken = policy.workspaces.get(name)
        if taken and not workspace_at(
            Policy(workspaces={name: taken}), allowance.repository, allowance.project
        ):
            place = f"{taken.path or taken.url} in project '{taken.project}'"
            raise BadInput(
                f"The workspace '{name}' is already {place}. Choose another name.", field="workspace"
            )
        return name
    if known := workspace_at(policy, allowance.repository, allowance.project):
        return known
    words = re.sub(r"[^\w.@+-]+", "-", allowance.repository.name).strip(".@+-")
    stem = words[: limits.NAME_CHARACTERS - 10] or "workspace"
    # Its folder of state is named after it, and some file systems ignore case.
    used = {name.casefold() for name in policy.workspaces}
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name.casefold() not in used)


def _new_values(before: Workspace | None, allowance: Allowance, runtimes: list[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    setup = allowance.setup
    if before is None:
        values["path"] = str(allowance.repository)
        if allowance.project != DEFAULT:
            values["project"] = allowance.project
        setup = allowance.first_setup if setup is None else setup
    for key, had, wanted in (
        ("runtimes", before.runtimes if before else [], runtimes),
        ("copy", before.copy_files if before else [], [str(Path(path)) for path in allowance.copy]),
        ("env", before.env if before else [], allowance.env),
    ):
        if set(wanted) - set(had):
            values[key] = list(dict.fromkeys([*had, *wanted]))
    if setup is not None and setup != ((before.setup if before else None) or ""):
        values["setup"] = setup
    return values


def _stale_commands(home: BridgeHome, policy: Policy, runtimes: list[str], keep: Set[str]) -> set[str]:
    """Those that runs added, past the newest few, and that no task may still need."""
    added = [name for name in runtimes if name == runtime_for(policy.runtime(name).command or "")]
    old = set(added[: -limits.KEPT_COMMANDS]) - keep - policy.accounts.keys()
    return old - runtimes_in_use(home) if old else old


def _phrase(key: str, value: str | list[str], before: Workspace | None) -> str:
    if isinstance(value, str):
        return f"{key} {value}" if value else f"no {key}"
    had = before.as_json()[key] if before else []
    return f"{key} {', '.join(item for item in value if item not in had)}"
