"""One fault run: the tasks, the faults between them, and the record for the checker."""

import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import psutil
import redis

from heyaira.stack.launch import Launch, Settings
from heyaira.stack.ports import LOOPBACK, free_port
from perf.faults.checker import Record, check, orphans_of
from perf.faults.network import Network
from perf.faults.node import POLICY, Node
from perf.faults.operators import Story, call, see_through
from perf.faults.witness import AGENT, SCRIPTS, Witness
from tests.harness.stack import Stack
from tests.harness.waiting import until

FAULTS = ("bridge under an agent", "bridge", "worker", "web", "redis", "postgres", "flush")
LEASE_SECONDS = 60
SLOTS = 4
TASKS_AT_ONCE = 8


@dataclass(frozen=True)
class Figures:
    tasks: int
    findings: dict[str, list[str]]
    endings: Counter
    faults: Counter
    mishaps: Counter
    agent_runs: int
    retries: int
    seconds: float


def stories_for(tasks: int, seed: int, scripts: Sequence[str] = ()) -> list[Story]:
    """Each script comes up once before chance takes over, so that a short run has them all."""
    chance = random.Random(seed)
    chosen = [*(scripts or SCRIPTS), *chance.choices([*SCRIPTS], [*SCRIPTS.values()], k=tasks)][:tasks]
    return [
        Story(
            goal=f"{number}: {script}",
            script=script,
            workspace="unconfined" if number % 2 else "confined",
            reviewed=chance.random() < 0.25,
            cancel_after=chance.uniform(0, 3) if script == "cancelled" else None,
        )
        for number, script in enumerate(chosen)
    ]


def breakable_stack(folder: Path, slots: int = 1, **env: str) -> Stack:
    """Not yet up. Its Redis port is settled beforehand, so that enrolled nodes can be given it."""
    stack = Stack(folder, slots=slots, lease_seconds=LEASE_SECONDS, env=env)
    stack.home.stack.mkdir()
    settings = Settings.choose(stack.home, free_port(), {})
    settings.save(stack.home)
    stack.env["HEYAIRA_NODE_REDIS_URL"] = f"redis://{LOOPBACK}:{settings.redis_port}/0"
    return stack


class FaultRun:
    """`stack` comes from `breakable_stack`, and is up."""

    def __init__(self, stack: Stack, seed: int, without: Sequence[str] = ()) -> None:
        self.stack, self.without = stack, without
        self.name = f"faulty-{seed}"
        self.chance = random.Random(seed)
        self.witness = Witness(seed)
        self.network = Network(stack.url, seed)
        self.repository = stack.repository({"agent.sh": AGENT, "answer": "0\n"})
        self.enough = False
        """Set it to start no more tasks, and have those so far checked."""
        self.faults: Counter[str] = Counter()
        self.deaths: list[tuple[datetime, datetime]] = []

    def run(self, stories: list[Story], faults: Sequence[str], tasks_per_fault: int) -> Figures:
        began, base = time.monotonic(), self.repository.git("rev-parse", "HEAD")
        policy = POLICY.format(slots=SLOTS, command=self.witness.command, path=self.repository.path)
        self.node = Node(self.stack, self.name, self.network.url, policy, self.without)
        with ExitStack() as resources:
            for server in (self.witness, self.network):
                resources.enter_context(server)
                resources.callback(server.shutdown)
            resources.callback(self._end_orphans)
            self.node.start()
            resources.callback(self.node.stop)
            self.node.await_ready()
            self.network.reliable = False
            with ThreadPoolExecutor(TASKS_AT_ONCE) as operators:
                # A task starts only when the faults have kept up, so that every part of the run has some.
                running: set = set()
                plan = self._plan(faults)
                for batch in range(0, len(stories), tasks_per_fault):
                    if self.enough:
                        stories = stories[:batch]
                        break
                    fault = next(plan)
                    if fault == "bridge under an agent":
                        self.witness.set_trap()
                    for story in stories[batch : batch + tasks_per_fault]:
                        running.add(operators.submit(see_through, self.stack, story, self.name, base))
                    self._inflict(fault)
                    while len(running) > TASKS_AT_ONCE:
                        finished, running = wait(running, return_when=FIRST_COMPLETED)
                        for future in finished:
                            future.result()
                for future in running:
                    future.result()
            seconds = time.monotonic() - began
            record = self._record(stories)
        endings = Counter(
            (task["blocker"] or {}).get("reason", task["phase"]) for task in record.final.values()
        )
        retries = sum(len(story.retried) for story in stories)
        return Figures(
            len(stories),
            check(record),
            endings,
            self.faults,
            self.network.mishaps,
            len(record.runs),
            retries,
            seconds,
        )

    def _plan(self, faults: Sequence[str]) -> Iterator[str]:
        while True:
            yield from self.chance.sample(faults, len(faults))

    def _inflict(self, fault: str) -> None:
        if fault == "bridge under an agent":
            fault = fault if self.witness.await_catch(LEASE_SECONDS / 3) else "bridge"
        else:
            time.sleep(self.chance.uniform(0.1, 1.5))
        if fault.startswith("bridge"):
            killed = datetime.now(UTC)
            self.node.kill()
            self.deaths.append((killed, datetime.now(UTC)))
            self.node.start()
        elif fault == "flush":
            url = Launch(self.stack.home, Settings.last(self.stack.home)).redis_url
            with redis.Redis.from_url(url) as client:
                client.flushall()
        else:
            until(lambda: self.stack.pid(fault), f"{fault} to run")
            self.stack.kill(fault)
        self.faults[fault] += 1

    def _record(self, stories: list[Story]) -> Record:
        self.network.reliable = True
        # A cancelled task is at rest before its node has finished keeping the work.
        with suppress(AssertionError):
            until(lambda: not any((self.node.home / "bridge/outbox").glob("*.jsonl")), timeout=LEASE_SECONDS)
        ids = {story.goal: story.seen[0]["id"] for story in stories if story.seen}
        replies = {goal: call(self.stack, "GET", f"tasks/{task}") for goal, task in ids.items()}
        final = {goal: task for goal, (status, task) in replies.items() if status == 200}
        with suppress(AssertionError):  # The Bridge's own clean-up may still be running.
            until(lambda: not self._orphans(), timeout=5)
        orphans = [str(process) for process in self._orphans()]
        created, page = 0, {"next": 0}
        while page["next"] is not None:
            cursor = {"cursor": page["next"]} if page["next"] else {}
            page = self.stack.get("tasks", label=self.name, limit=500, **cursor)
            created += len(page["tasks"])
        return Record(stories, final, created, self.witness.runs, self.deaths, self.repository.path, orphans)

    def _orphans(self) -> list[psutil.Process]:
        return orphans_of(self.node.home, self.witness.litter, self.node.process.pid)

    def _end_orphans(self) -> None:
        for process in self._orphans():
            with suppress(psutil.Error):
                process.kill()
