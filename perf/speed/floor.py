"""Runs floor.sh. Its checkouts stay until the run ends, so it pays nothing for cleaning up."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

from perf.speed.work import CHECK, PATH, SLOTS, Agent
from tests.harness.repositories import Repository


class Floor:
    def __init__(self, folder: Path, agent: Agent, repository: Repository) -> None:
        self._agent, self._checkouts = agent, folder / "floor"
        self._mirror = folder / f"mirror-{uuid4().hex}"
        repository.git("clone", "--quiet", "--mirror", ".", str(self._mirror))

    def task(self) -> None:
        script, folder = Path(__file__).with_suffix(".sh"), self._checkouts / uuid4().hex
        command = [script, self._mirror, folder, self._agent.program, CHECK]
        subprocess.run(command, env={"PATH": PATH, "HOME": str(self._checkouts)}, check=True)

    def burst(self, tasks: int) -> list[float]:
        """When each task was done."""
        with ThreadPoolExecutor(SLOTS) as slots:
            return list(slots.map(lambda _: self.task() or time.time(), range(tasks)))
