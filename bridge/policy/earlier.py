"""Settings that a `heyaira run` replaced. Tasks dispatched under them keep them.

The record names the settings that replaced them. Once the file says anything else, its owner has edited it
by hand, and that withdraws every earlier setting.
"""

from pathlib import Path

from bridge.home import BridgeHome, write_privately
from bridge.policy.schema import Settings
from workflow.protocol import limits
from workflow.protocol.schema import Schema
from workflow.protocol.text import Digest


class Replaced(Schema):
    by: Digest
    settings: list[Settings]


def replacement_record(home: BridgeHome, workspace: str) -> Path:
    return home.workspace(workspace) / "replaced-settings.json"


def honoured_settings(home: BridgeHome, workspace: str, present: Settings) -> list[Settings]:
    """The present settings, then the earlier ones that still hold, newest first."""
    try:
        replaced = Replaced.model_validate_json(replacement_record(home, workspace).read_bytes())
    except FileNotFoundError:
        return [present]
    if present.settings_digest == replaced.by:
        return [present, *(s for s in replaced.settings if s.settings_digest != present.settings_digest)]
    return [present]


def note_replacement(home: BridgeHome, workspace: str, old: Settings, new: Settings) -> None:
    kept = honoured_settings(home, workspace, old)[: limits.EARLIER_SETTINGS]
    home.workspace(workspace).mkdir(mode=0o700, parents=True, exist_ok=True)
    record = Replaced(by=new.settings_digest, settings=kept)
    write_privately(replacement_record(home, workspace), record.model_dump_json(by_alias=True))
