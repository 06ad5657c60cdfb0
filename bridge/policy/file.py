"""Reading `bridge.toml`, and editing it without disturbing what its owner wrote."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from filelock import FileLock

from bridge.home import BridgeHome, write_privately
from bridge.policy.schema import Policy
from workflow.protocol.schema import parse
from workflow.protocol.toml import read_text, read_toml

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


def policy_lock(home: BridgeHome) -> FileLock:
    """Held from an edit until the server knows of it, so that no older report overtakes a newer one."""
    home.create()
    return FileLock(home.state / "policy.lock", is_singleton=True)


def load_policy(home: BridgeHome) -> Policy:
    """The policy as it is now. With no file, nothing is allowed."""
    return read_toml(Policy, home.policy_file) if home.policy_file.exists() else Policy()


@contextmanager
def editing(home: BridgeHome) -> Iterator["TOMLDocument"]:
    """Change the document in the block. It is saved only if it is still a valid policy."""
    import tomlkit

    with policy_lock(home):
        load_policy(home)
        document = tomlkit.parse(read_text(home.policy_file) if home.policy_file.exists() else "")
        yield document
        parse(Policy, tomllib.loads(text := document.as_string()))
        write_privately(home.policy_file, text)
