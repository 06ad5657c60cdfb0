"""The node's hooks: the owner's own commands, run outside any sandbox, once for each announcement."""

import json
import logging
import os
import time
from collections.abc import Mapping
from pathlib import Path

from bridge.home import BridgeHome
from bridge.jobs.outside import run_outside
from bridge.policy.schema import Hook
from bridge.repository.program import failing_as
from bridge.supervision.stop import Stop
from workflow.protocol import limits
from workflow.protocol.jobs import Announce
from workflow.protocol.reasons import Reason

logger = logging.getLogger(__name__)


@failing_as(Reason.SETTLEMENT_FAILED, "run the node's hooks")
def run_hooks(hooks: Mapping[str, Hook], spec: Announce, home: BridgeHome, stop: Stop) -> None:
    """A hook that fails is logged and not run again: nobody knows how far it got."""
    for name, hook in hooks.items():
        wanted = hook.on is None or spec.phase in hook.on
        if not wanted or (hook.workspaces is not None and spec.workspace not in hook.workspaces):
            continue
        stop.raise_if_requested()
        if _first_time(home.state / "hooks", f"{spec.announcement}.{name}"):
            payload = json.dumps(spec.payload).encode() + b"\n"
            ran = run_outside(["/bin/sh", "-c", hook.command], Path.home(), os.environ, payload, home, stop)
            if not ran.exit.succeeded:
                logger.warning(
                    "Hook %s %s for announcement %s: %r", name, ran.exit, spec.announcement, ran.errors
                )


def _first_time(marks: Path, name: str) -> bool:
    marks.mkdir(parents=True, exist_ok=True)
    try:
        with (marks / name).open("x") as mark:
            os.fsync(mark.fileno())
    except FileExistsError:
        return False
    if name.startswith("00"):  # Ids are random, so this is one announcement in 256.
        for old in marks.iterdir():
            if old.stat().st_mtime < time.time() - limits.HOOK_MEMORY_SECONDS:
                old.unlink(missing_ok=True)
    return True
