"""Where a Bridge keeps its files."""

import os
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from uuid import UUID

from bridge.sandbox.homes import remember_home


@dataclass(frozen=True)
class BridgeHome:
    root: Path

    @property
    def policy_file(self) -> Path:
        return self.root / "bridge.toml"

    @property
    def credentials_file(self) -> Path:
        return self.root / "node.json"

    @cached_property
    def state(self) -> Path:
        return self.root / "bridge"

    @property
    def lock_file(self) -> Path:
        """Held by the running Bridge."""
        return self.state / "bridge.lock"

    @property
    def outbox(self) -> Path:
        return self.state / "outbox"

    @property
    def handovers(self) -> Path:
        return self.state / "handovers"

    @property
    def attempts(self) -> Path:
        return self.state / "attempts"

    @property
    def workspaces(self) -> Path:
        return self.state / "workspaces"

    def attempt(self, attempt: UUID) -> Path:
        """Scratch space and logs of one attempt or job. Removed once its work is safe in Git."""
        return self.attempts / str(attempt)

    def workspace(self, name: str) -> Path:
        """Its checkouts, and what outlasts attempts: Git state and package caches."""
        return self.workspaces / name

    def caches(self, workspace: str) -> Path:
        return self.workspace(workspace) / "caches"

    def create(self) -> None:
        for folder in (self.root, self.state, self.outbox, self.handovers, self.attempts, self.workspaces):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        remember_home(self.root)


def write_privately(path: Path, text: str) -> None:
    """Replace a file whole or not at all, readable by its owner alone."""
    target = path.resolve()  # A policy file may be a link into the user's dotfiles.
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Make a file's content, or the names in a folder, outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
