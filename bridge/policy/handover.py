"""What a local `heyaira run` leaves for one task. The server knows only its name."""

import json
import secrets

from bridge.errors import Blocked
from bridge.home import BridgeHome, write_privately
from workflow.protocol.reasons import Reason
from workflow.protocol.schema import Schema
from workflow.protocol.text import Digest, Name


class Handover(Schema):
    workspace: Name
    settings_digest: Digest
    environment: dict[str, str]
    """The calling shell's PATH and allowed variables."""
    no_sandbox: bool = False
    tasks: list[int] = []
    """The first tasks that used it."""
    room: int = 1
    """How many tasks it was left for: one, or all of a plan."""


def leave_handover(home: BridgeHome, handover: Handover) -> str:
    name = secrets.token_hex(16)
    _write(home, name, handover)
    return name


def take_handover(home: BridgeHome, name: str, workspace: str, task: int) -> Handover | None:
    """Bind it to `task`. None if it has been cleaned up, which leaves the node's own policy in force."""
    try:
        handover = Handover.model_validate(json.loads((home.handovers / name).read_bytes()))
    except FileNotFoundError:
        return None
    if handover.workspace != workspace or (
        task not in handover.tasks and len(handover.tasks) >= handover.room
    ):
        raise Blocked(Reason.POLICY_DENIED, "The handover that this task names was left for another task.")
    if task not in handover.tasks:
        _write(home, name, handover.model_copy(update={"tasks": [*handover.tasks, task]}))
    return handover


def _write(home: BridgeHome, name: str, handover: Handover) -> None:
    # A variable may hold bytes that are no UTF-8; only this encoder carries their surrogates through.
    write_privately(home.handovers / name, json.dumps(handover.model_dump()))
