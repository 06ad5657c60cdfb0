"""The sections of a run, for HeyAira and the floor."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from perf.speed.figures import Figures, Measure
from perf.speed.floor import Floor
from perf.speed.ours import HeyAira
from perf.speed.work import sample_repository
from tests.harness.stack import HEYAIRA

SECTIONS = ("idle", "latency", "commands", "cold", "burst", "large")
OURS, FLOOR, PYTHON = "HeyAira", "The floor", "python -c pass"
PLAIN_WAY = "REST, commit"
LARGE_PAUSE_SECONDS = 3
LARGE_RUNS = 3


class Sections:
    def __init__(self, folder: Path, heyaira: HeyAira, figures: Figures, burst: int, files: int) -> None:
        self._folder, self._heyaira, self._figures = folder, heyaira, figures
        self._burst, self._files = burst, files
        self._repository = sample_repository(folder / "small", 50)
        self._floor = Floor(folder, figures.agent, self._repository)
        self.ways = heyaira.ways(self._repository)
        self.tasks = {f"{OURS}, {way}": task for way, task in self.ways.items()} | {FLOOR: self._floor.task}

    def idle(self) -> None:
        for state, way in (("before", PLAIN_WAY), ("after", "MCP, commit")):
            for _ in range(self._figures.runs):
                self.ways[way]()
            self._figures.idle(f"{OURS}, {state} MCP", self._heyaira.processes(), cpu=state == "after")
        # By now any wait that the stack makes while idle has timed out once.
        self._figures.latency(f"{OURS}, {PLAIN_WAY}, first after idling", self.ways[PLAIN_WAY])

    def latency(self) -> None:
        self._figures.warm_latency(self.tasks)

    def commands(self) -> None:
        commands = {
            f"{OURS}, list": [HEYAIRA, "list"],
            f"{OURS}, show": [HEYAIRA, "show", str(self.ways[PLAIN_WAY]()["id"])],
            PYTHON: [sys.executable, "-c", "pass"],
        }
        for turn in range(1 + 3 * self._figures.runs):
            for who, command in commands.items():
                began = time.perf_counter()
                subprocess.run(command, env=self._heyaira.stack.env, capture_output=True, check=True)
                if turn:
                    self._figures.add(Measure.COMMAND, who, time.perf_counter() - began)

    def cold(self) -> None:
        for _ in range(self._figures.runs):
            self._heyaira.stack.down()
            self._figures.add(Measure.COLD, OURS, self._figures.agent.timed(self.ways["heyaira run"]).done)

    def burst(self) -> None:
        request = self._heyaira.request(self._repository, self._repository.git("rev-parse", "HEAD"))
        self._figures.burst(FLOOR, self._burst, self._floor.burst)
        self._figures.burst(OURS, self._burst, partial(self._heyaira.burst, request))

    def large(self) -> None:
        """The pause lets checkouts be prepared ahead; "back to back" shows what a task costs without it."""
        repository = sample_repository(self._folder / "large", self._files)
        repository.git("gc", "--quiet")  # As a repository of this size would be.
        floor = Floor(self._folder, self._figures.agent, repository)
        ways = self._heyaira.ways(repository)
        self._heyaira.by_mcp(self._heyaira.request(self._repository, "main"))  # Loads the MCP door.
        floor.task()
        runs = range(min(self._figures.runs, LARGE_RUNS))
        for _ in runs:
            for who, task in ({FLOOR: floor.task} | {f"{OURS}, {way}": ways[way] for way in ways}).items():
                time.sleep(LARGE_PAUSE_SECONDS)
                self._figures.latency(who, task, large=True)
        for _ in runs:
            self._figures.latency(f"{OURS}, {PLAIN_WAY}, back to back", ways[PLAIN_WAY], large=True)
        self._figures.remarks["Large repository"] = f"{self._files:,} files"
