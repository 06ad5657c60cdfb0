"""Everything that the Bridge does with Git.

Objects and refs live in one place, the user's repository, where the Bridge writes only `refs/heyaira/`
and result branches. It works on them through git dirs of its own, so no hook, filter or configuration
of a checkout is ever used. Every failure is a `Blocked`. All of it may be used from several threads.
"""

import threading
from pathlib import Path

from bridge.home import BridgeHome
from bridge.policy.schema import Workspace
from bridge.repository.branches import ResultBranches
from bridge.repository.checkout import Checkout
from bridge.repository.checkouts import Checkouts
from bridge.repository.diffs import diff_events
from bridge.repository.freeze import Frozen, describe, freeze
from bridge.repository.kept import Kept, StartingPoint
from bridge.repository.objects import Objects
from bridge.repository.program import failing_as
from bridge.repository.source import Source, state_name
from workflow.protocol.reasons import Reason

__all__ = [
    "Checkout",
    "Frozen",
    "Repository",
    "StartingPoint",
    "describe",
    "diff_events",
    "freeze",
    "open_repository",
    "repository_of",
]


class Repository:
    def __init__(self, location: Path | str, state: Path) -> None:
        self.state = state
        self.source = Source(location, state)
        self.objects = Objects(self.source, state / "git")
        self.checkouts = Checkouts(self.objects, state)
        self.kept = Kept(self.objects)
        self.branches = ResultBranches(self.source, state / "branches")

    @property
    @failing_as(Reason.PREPARATION_FAILED, "read the workspace")
    def hidden(self) -> list[Path]:
        """What a sandbox must hide, before it exposes one checkout's `path` and `readable` within."""
        return [self.state, *self.source.places()]


_opened: dict[Path, Repository] = {}
_opening: dict[Path, threading.Lock] = {}


@failing_as(Reason.PREPARATION_FAILED, "open the workspace")
def open_repository(location: Path | str, states: Path) -> Repository:
    """The one `Repository` for a folder (a `Path`) or a URL (a `str`), with state under `states`."""
    state = states.resolve() / state_name(location)
    with _opening.setdefault(state, threading.Lock()):
        if state not in _opened:
            _opened[state] = Repository(location, state)
        return _opened[state]


def repository_of(home: BridgeHome, name: str, workspace: Workspace) -> Repository:
    return open_repository(workspace.path or str(workspace.url), home.workspace(name))
