"""What a local `heyaira run` leaves for one task. The server knows only its name.

It is left as `NAME`, bound as `NAME.TASK` by the first task that uses it, and becomes `NAME.TASK.spare` once
that task is finished. Spare ones stay a while, for a merge that has to run commands.
"""

import json
import re
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from bridge.home import BridgeHome, write_privately
from workflow.protocol import limits
from workflow.protocol.errors import Forbidden

_binding = threading.Lock()


@dataclass(frozen=True)
class Handover:
    workspace: str
    settings_digest: str
    environment: dict[str, str]
    """The calling shell's PATH and allowed variables."""
    runtimes: list[str] = field(default_factory=list)
    """Those that its tasks run. They stay in the policy while it lasts."""
    checks: list[str] = field(default_factory=list)
    """Its tasks' commands, whose programs the sandbox shows even in a home folder."""
    no_sandbox: bool = False
    tasks: int = 1
    """How many tasks it is left for: one, or all of a plan."""


def leave_handover(home: BridgeHome, handover: Handover) -> str:
    name = secrets.token_hex(16)
    # A variable may hold bytes that are no UTF-8; only this encoder carries their surrogates through.
    write_privately(home.handovers / name, json.dumps(asdict(handover)))
    return name


def take_handover(home: BridgeHome, name: str, workspace: str, task: int) -> Handover | None:
    """None if it is gone, or is for another workspace: then the node's own policy and variables hold."""
    if not re.fullmatch("[0-9a-f]{32}", name):
        return None
    left, bound, spare = (home.handovers / f"{name}{suffix}" for suffix in ("", f".{task}", f".{task}.spare"))
    with _binding:
        found = next((path for path in (bound, spare, left) if path.exists()), None)
        if found is None and any(home.handovers.glob(f"{name}.*")):
            raise Forbidden("The handover that this task names was left for another task.")
        if found is None:
            return None
        handover = _read(found)
        if found == left:
            bound.hardlink_to(left)
            if left.stat().st_nlink > handover.tasks:
                left.unlink()
    return handover if handover.workspace == workspace else None


def renew_handover(home: BridgeHome, task: int, newer: Handover) -> None:
    """Give a blocked task, if it has a handover, the newer settings and variables."""
    for path in home.handovers.glob(f"*.{task}"):
        if (older := _read(path)).workspace == newer.workspace:
            environment = older.environment | newer.environment
            renewed = replace(older, settings_digest=newer.settings_digest, environment=environment)
            write_privately(path, json.dumps(asdict(renewed)))


def runtimes_in_use(home: BridgeHome) -> set[str]:
    """Called outside the Bridge, which may rename a handover between the listing and the reading."""
    while True:
        with suppress(FileNotFoundError):
            return {name for path in home.handovers.glob("[!.]*") for name in _read(path).runtimes}


def _read(path: Path) -> Handover:
    return Handover(**json.loads(path.read_bytes()))


def retire_handovers(home: BridgeHome, task: int) -> None:
    with _binding:
        for path in home.handovers.glob(f"*.{task}"):
            path.rename(f"{path}.spare")
        for path in sorted(home.handovers.glob("*.spare"), key=_changed_at)[: -limits.SPARE_HANDOVERS]:
            path.unlink()


def expire_handovers(home: BridgeHome) -> None:
    """They hold the values of secrets, so none stays for ever."""
    with _binding:
        for path in home.handovers.glob("[!.]*"):
            if _changed_at(path) < time.time() - limits.HANDOVER_SECONDS:
                path.unlink(missing_ok=True)


def _changed_at(path: Path) -> float:
    return path.stat().st_ctime
