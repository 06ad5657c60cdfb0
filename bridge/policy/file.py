"""Reading `bridge.toml`, and editing it without disturbing what its owner wrote."""

import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from bridge.home import BridgeHome, write_privately
from bridge.policy.lock import policy_lock
from bridge.policy.schema import Policy
from workflow.protocol.schema import parse
from workflow.protocol.toml import parse_from, read_text, table_in

Tables = Mapping[tuple[str, str], Mapping[str, object]]


def load_policy(home: BridgeHome) -> Policy:
    """The policy as it is now. With no file, nothing is allowed."""
    path = home.policy_file
    return _policy_in(path, read_text(path)) if path.exists() else Policy()


@lru_cache(maxsize=1)
def _policy_in(path: Path, text: str) -> Policy:
    """Each step of an attempt asks, and the file seldom changes."""
    return parse_from(path, Policy, table_in(path, text))


def edit_policy(home: BridgeHome, tables: Tables, dropped: Tables | None = None) -> None:
    """Set values in tables, each given by section and name. Nothing is saved unless the result is valid.

    A `dropped` table goes only if it stands as it was added here, so the comments after it stay.
    """
    import tomlkit
    from tomlkit.items import InlineTable

    with policy_lock(home):
        text = read_text(home.policy_file) if home.policy_file.exists() else ""
        for (section, name), values in tables.items():
            document = tomlkit.parse(text)
            present = document.get(section, {})
            if name in present or isinstance(present, InlineTable):
                present.setdefault(name, {}).update(values)
                text = document.as_string()
            else:  # At the very end, since a header placed among dotted keys would capture those after it.
                text = f"{text.rstrip()}\n\n{tomlkit.dumps({section: {name: values}})}".lstrip()
        for (section, name), values in (dropped or {}).items():
            added = tomlkit.dumps({section: {name: values}})
            text = re.sub(rf"(?m)^{re.escape(added)}(\n|\Z)", "", text)
        parse(Policy, tomllib.loads(text))
        write_privately(home.policy_file, text)
