"""Where one task's time goes: the moments of its history, and CPU time by process."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime
from statistics import median

from perf.speed.ours import HeyAira, Json
from perf.speed.usage import cpu_seconds
from perf.speed.work import Agent
from perf.table import print_table

PAUSE_SECONDS = 0.3


def print_breakdown(heyaira: HeyAira, agent: Agent, way: str, task: Callable[[], Json], runs: int) -> None:
    task()
    time.sleep(PAUSE_SECONDS)
    processes, done, timings = heyaira.processes(), [], []
    before = cpu_seconds(processes)
    for _ in range(runs):
        timings.append(agent.timed(lambda: done.append(task())))
        time.sleep(PAUSE_SECONDS)
    used = cpu_seconds(processes) - before

    moments = defaultdict(list)
    for finished, timing in zip(done, timings, strict=True):
        seen: Counter[str] = Counter()
        for entry in heyaira.stack.get(f"tasks/{finished['id']}/history")["entries"]:
            name = entry["phase"] if entry["kind"] == "phase" else entry["kind"]
            seen[name] += 1
            moments[name, seen[name]].append(datetime.fromisoformat(entry["at"]).timestamp() - timing.began)
        moments["(the agent's own mark)", 1].append(timing.start)
        moments["(the caller sees done)", 1].append(timing.done)
    rows, previous = [], 0.0
    for (name, _), seconds in sorted(moments.items(), key=lambda moment: median(moment[1])):
        at = 1000 * median(seconds)
        rows.append((name, at, at - previous, 1000 * min(seconds)))
        previous = at
    print_table(f"A task by {way}: medians of {runs}", ("Moment", "At, ms", "Step, ms", "Earliest, ms"), rows)

    shares = [(name, 1000 * seconds / runs) for name, seconds in [*used.most_common(), ("all", used.total())]]
    print_table("The stack's CPU time for a task, with the work that follows done", ("Process", "ms"), shares)
