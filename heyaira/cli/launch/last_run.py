"""What was last used in a repository, which is the default for the next run there."""

from pathlib import Path

from pydantic import ValidationError

from bridge.home import write_privately
from heyaira.cli.launch.agents import Agent
from heyaira.home import Home
from workflow.protocol.schema import Schema, digest_of_bytes


class LastRun(Schema):
    agent: Agent | None = None
    checks: dict[str, list[str]] = {}
    """By the folder in which they ran."""


def recall(home: Home, root: Path) -> LastRun:
    try:
        return LastRun.model_validate_json(_file(home, root).read_bytes())
    except (FileNotFoundError, ValidationError):
        return LastRun()


def remember(home: Home, root: Path, agent: Agent | None, checks: dict[str, list[str]]) -> None:
    before = recall(home, root)
    after = LastRun(agent=agent or before.agent, checks=before.checks | checks)
    if after != before:
        _file(home.create(), root).parent.mkdir(mode=0o700, exist_ok=True)
        write_privately(_file(home, root), after.model_dump_json())


def _file(home: Home, root: Path) -> Path:
    return home.path / "last-runs" / f"{digest_of_bytes(bytes(root))[-32:]}.json"
