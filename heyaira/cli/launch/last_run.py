"""What was last used in a repository, which is the default for the next run there."""

import json
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from bridge.home import write_privately
from heyaira.cli.output import Json
from heyaira.home import Home


@dataclass(frozen=True)
class LastRun:
    agent: Json | None = None
    checks: dict[str, list[str]] = field(default_factory=dict)
    """By the folder in which they ran."""
    question: str | None = None
    arrangement: Json = field(default_factory=dict)
    """With `question`, what `routine` needs to dispatch the same way again."""


def recall(home: Home, root: Path) -> LastRun:
    try:
        return LastRun(**json.loads(_file(home, root).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return LastRun()


def remember(home: Home, root: Path, run: LastRun) -> None:
    before = recall(home, root)
    after = replace(run, agent=run.agent or before.agent, checks=before.checks | run.checks)
    if after != before:
        _file(home.create(), root).parent.mkdir(mode=0o700, exist_ok=True)
        write_privately(_file(home, root), json.dumps(asdict(after)))


def _file(home: Home, root: Path) -> Path:
    return home.path / "last-runs" / f"{sha256(bytes(root)).hexdigest()[-32:]}.json"
