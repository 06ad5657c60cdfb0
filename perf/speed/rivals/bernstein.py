"""Bernstein. Its status says `done` before the check has run, so a task counts once it is merged."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path
from uuid import uuid4

from heyaira.stack.ports import LOOPBACK, free_port
from perf.speed.figures import Figures, Measure
from perf.speed.rivals.isolation import isolated
from perf.speed.rivals.watching import Api, finishing_times, wait_for
from perf.speed.work import CHECK, GOAL, PATH, SLOTS, Agent, sample_repository

NAME = "Bernstein"
PROGRAM = "bernstein/bin/bernstein"
MOST_RUNS = 3
"""Each takes 10 s or more."""
CYCLE_SECONDS = 7.5
"""From a merge to its next look for tasks. A dispatch just after a merge would be its worst case."""
_SETTINGS = {
    "goal": GOAL,
    "cli": "generic",
    "model": "none",
    "internal_llm_provider": "none",
    "max_agents": SLOTS,
}


class Bernstein:
    """One repository, and a plan of one task to start with."""

    def __init__(self, installed: Path, folder: Path, agent: Agent) -> None:
        self._program, self._folder = installed / PROGRAM, folder / f"bernstein-{uuid4().hex}"
        repository = sample_repository(self._folder / "repository", 50)
        repository.git("switch", "--create", "work")  # It does not merge into the default branch.
        repository.commit({"bernstein.yaml": json.dumps(_SETTINGS), ".gitignore": "__pycache__/\n.sdd/\n"})
        self._repository = repository.path
        self._checks, self._plan = self._folder / "checks", self._folder / "plan.yaml"
        self._checks.touch()
        stage = {"name": "Mend", "steps": [self._new_task()]}
        self._plan.write_text(json.dumps({"name": "Mend", "description": GOAL, "stages": [stage]}))
        (self._folder / "bin").mkdir()
        for name in ("generic", "generic-cli"):
            shutil.copy(Path(__file__).with_name("bernstein_agent.sh"), self._folder / "bin" / name)
        (self._folder / "bin" / "mend").symlink_to(agent.program)
        self._port, self._token = free_port(), secrets.token_hex()
        self._api = Api(f"http://{LOOPBACK}:{self._port}", {"Authorization": f"Bearer {self._token}"})

    @contextmanager
    def running(self) -> Iterator[int]:
        env = {
            "PATH": f"{self._folder / 'bin'}:{PATH}:{self._program.parent}",
            "BERNSTEIN_TELEMETRY": "0",
            "BERNSTEIN_AUTH_TOKEN": self._token,
            "BERNSTEIN_SERVER_URL": self._api.url,
            "BERNSTEIN_RATE_LIMIT_READ_RPM": "100000",
            "BERNSTEIN_RATE_LIMIT_WRITE_RPM": "100000",
        }
        command = [self._program, "run", self._plan, "--auto-approve", "--port", self._port]
        with isolated(command, self._folder, self._repository, env) as pid:
            yield pid

    def stay_up(self) -> None:
        wait_for(self._api.is_up, "its server")
        self._api("POST", "orchestrator/holds", reason="More tasks follow.", ttl_seconds=3600)

    def await_merges(self, count: int) -> None:
        wait_for(lambda: self._merged() >= count, "a merge")

    def task(self) -> None:
        before = self._merged()
        self._api("POST", "tasks", **self._new_task())
        self.await_merges(before + 1)

    def burst(self, tasks: int) -> list[float]:
        before = self._merged()
        for _ in range(tasks):
            self._api("POST", "tasks", **self._new_task())
        return finishing_times(tasks, lambda: self._merged() - before)

    def await_checks(self) -> None:
        """Not timed. A merge alone does not show that the check ran and passed."""
        wait_for(lambda: self._checks.stat().st_size >= self._merged(), "each merged task's check to pass")

    def _new_task(self) -> dict[str, object]:
        return {
            "title": f"Mend {uuid4().hex}",
            "description": GOAL,
            "role": "backend",
            "completion_signals": [{"type": "test_passes", "value": f"{CHECK} && echo >>{self._checks}"}],
        }

    def _merged(self) -> int:
        """Each task's note arrives in the repository with its merge."""
        return len(list(self._repository.glob("note-*")))


def measure(installed: Path, folder: Path, figures: Figures, sections: set[str], burst: int) -> None:
    figures = replace(figures, runs=min(figures.runs, MOST_RUNS))  # It shares the samples.
    libraries = [str(path) for path in installed.glob("bernstein/lib/python*/site-packages")]
    figures.remarks[NAME] = next(iter(distributions(name="bernstein", path=libraries))).version
    for _ in range(figures.runs if "cold" in sections else 0):
        figures.add(Measure.COLD, NAME, _cold(Bernstein(installed, folder, figures.agent), figures.agent))
    if not sections & {"latency", "idle", "burst"}:
        return
    bernstein = Bernstein(installed, folder, figures.agent)
    with bernstein.running() as pid:
        bernstein.stay_up()
        bernstein.await_merges(1)
        if "latency" in sections:
            figures.warm_latency({NAME: bernstein.task}, longest_pause=CYCLE_SECONDS)
        bernstein.await_checks()
        if "idle" in sections:
            figures.idle(NAME, {"all": pid})
        if "burst" in sections:
            figures.burst(NAME, burst, bernstein.burst)


def _cold(bernstein: Bernstein, agent: Agent) -> float:
    def start_and_merge() -> None:
        running.enter_context(bernstein.running())
        bernstein.await_merges(1)

    with ExitStack() as running:
        timing = agent.timed(start_and_merge)
        bernstein.await_checks()
    return timing.done
