"""Dispatching as the last run in a repository did, while nothing that it rested on has changed.

Arranging anew loads the policy's schemas, which takes as long as all the rest of a task's way.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from bridge.home import BridgeHome
from bridge.policy.handover import Handover, leave_handover
from bridge.policy.lock import dispatching
from bridge.sandbox.environment import allowed_environment
from heyaira.cli.client import Client
from heyaira.cli.launch.draft import Draft
from heyaira.cli.launch.last_run import recall
from heyaira.cli.launch.options import LaunchOptions
from heyaira.cli.launch.place import Place
from heyaira.cli.output import Json


@dataclass(frozen=True)
class Arrangement:
    """Who does a request's work, and where."""

    dispatch: Json
    worker: Json | None
    profiles: list[Json]
    """To be saved before the dispatch."""
    names: dict[str, str]
    """For each profile that was chosen here, the agent in the user's words."""
    grounds: str = ""
    handover: Json = field(default_factory=dict)
    """All but its environment, which holds secrets and is each calling shell's own."""
    variables: list[str] = field(default_factory=list)


class Way(NamedTuple):
    client: Client
    arrangement: Arrangement
    handover: str | None = None


def question_of(draft: Draft, options: LaunchOptions, place: Place) -> str | None:
    """All of a request that decides its arrangement. None for one that is always arranged anew."""
    if not place.local or draft.is_plan or draft.dispatch or options.copy:
        return None
    asked = replace(options, base=None, after=(), project=draft.request["project"])
    return sha256(ascii((asked, draft.lacks_verifier, draft.commands_with_paths)).encode()).hexdigest()


def grounds_of(client: Client, home: BridgeHome) -> str:
    """All else that decides it: who calls, which node this is, its policy, and this installation of HeyAira.

    Hold the policy's lock.
    """
    files = [file.read_bytes() for file in (home.credentials_file, home.policy_file) if file.exists()]
    installed_at = Path(__file__).stat().st_ctime_ns
    return sha256(ascii((client.url, client.token, files, installed_at)).encode()).hexdigest()


@contextmanager
def as_last_time(question: str | None, place: Place) -> Iterator[Way | None]:
    """Dispatch inside the block. Gives None if anything has changed."""
    last = place.repository and recall(place.home, place.repository.root)
    if not (question and last and last.question == question):
        yield None
        return
    client, home, arrangement = place.connect(), BridgeHome(place.home.path), Arrangement(**last.arrangement)
    with dispatching(home) as undo:
        if arrangement.grounds != grounds_of(client, home):
            yield None
            return
        environment = allowed_environment(os.environ, arrangement.variables)
        left = leave_handover(home, replace(Handover(**arrangement.handover), environment=environment))
        undo.callback((home.handovers / left).unlink, missing_ok=True)
        yield Way(client, arrangement, left)
