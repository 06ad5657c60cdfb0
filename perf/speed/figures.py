"""What one run has measured, and the ways of measuring that all contenders share."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum

from perf.speed.usage import cpu_seconds, pss_megabytes
from perf.speed.work import Agent, StalledError

SETTLE_SECONDS = 5
"""From the last task to the start of an idle period."""

Task = Callable[[], object]


class Measure(Enum):
    START = "Dispatch to agent start, 50 files, s"
    DONE = "Dispatch to done, 50 files, s"
    LARGE_START = "Dispatch to agent start, large repository, s"
    LARGE_DONE = "Dispatch to done, large repository, s"
    RATE = "Burst, tasks done a second"
    FINISHED = "Burst, % of tasks done"
    COLD = "From stopped to done, s"
    COMMAND = "A warm command, s"
    IDLE_CPU = "Idle CPU, % of a core"
    IDLE_MEMORY = "Idle memory (PSS), MiB"


@dataclass
class Figures:
    agent: Agent
    runs: int
    idle_seconds: float
    samples: dict[Measure, dict[str, list[float]]] = field(
        default_factory=lambda: {measure: defaultdict(list) for measure in Measure}
    )
    remarks: dict[str, str] = field(default_factory=dict)

    def add(self, measure: Measure, who: str, value: float) -> None:
        self.samples[measure][who].append(value)

    def latency(self, who: str, task: Task, *, large: bool = False) -> None:
        timing = self.agent.timed(task)
        self.add(Measure.LARGE_START if large else Measure.START, who, timing.start)
        self.add(Measure.LARGE_DONE if large else Measure.DONE, who, timing.done)

    def warm_latency(
        self, tasks: dict[str, Task], longest_pause: float = 0.8, after: Mapping[str, Task] = {}
    ) -> None:
        """In turns and in any order, so that a busy moment hits all alike. The first turn is not counted."""
        for task in tasks.values():
            with suppress(StalledError):
                task()
        for _ in range(self.runs):
            for who, task in random.sample(list(tasks.items()), len(tasks)):
                time.sleep(random.uniform(0.2, longest_pause))  # Uneven, to keep out of step with timers.
                with suppress(StalledError):  # The table counts the runs that remain.
                    self.latency(who, task)
                if who in after:
                    after[who]()

    def burst(self, who: str, tasks: int, burst: Callable[[int], list[float]]) -> None:
        """The rate is taken up to the last task done, so that those that never finish do not lower it."""
        began = time.time()
        done_at = burst(tasks)
        self.add(Measure.RATE, who, len(done_at) / (max(done_at) - began) if done_at else 0.0)
        self.add(Measure.FINISHED, who, 100 * len(done_at) / tasks)
        self.remarks[f"Burst, {who}"] = f"{len(done_at)} of {tasks} tasks done"

    def idle(self, who: str, processes: dict[str, int], *, cpu: bool = True) -> None:
        time.sleep(SETTLE_SECONDS)
        if cpu:
            before = cpu_seconds(processes).total()
            time.sleep(self.idle_seconds)
            used = cpu_seconds(processes).total() - before
            self.add(Measure.IDLE_CPU, who, 100 * round(used, 2) / self.idle_seconds)
        memory = pss_megabytes(processes)
        self.add(Measure.IDLE_MEMORY, who, memory.total())
        self.remarks[f"MiB, {who}"] = ", ".join(f"{name} {size:.0f}" for name, size in memory.most_common())
