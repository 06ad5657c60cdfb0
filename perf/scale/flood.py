"""An agent that prints without measure, on a real Bridge in the sandbox."""

import time

import psutil

from perf.scale.server import milliseconds, running
from perf.table import print_table, verdict
from tests.harness.agents import FIXES, then
from tests.harness.waiting import until
from workflow.protocol import limits

GROWTH_MB, CANCEL_MS = 32, 500
_PRINTS = "yes 'A line of output from a synthetic agent, about as long as a line of a build log is.'"


def measure(megabytes):
    with running() as server:
        bridge = psutil.Process(server.pid("bridge"))
        assert server.run().wait().phase == "done"  # Whatever any task imports is not the flood's.
        rest = bridge.memory_info().rss
        rows = []
        for size in (megabytes // 10, megabytes):
            began, peak = time.monotonic(), rest
            task = server.run(then(f"{_PRINTS} | head -c {size}000000", FIXES))
            while not task.refresh().at_rest:
                peak = max(peak, bridge.memory_info().rss)
                time.sleep(0.05)
            assert task.phase == "done", task
            growth = (peak - rest) / 1e6
            name = f"Growth of the Bridge's {rest / 1e6:.0f} MB while the agent prints {size:,} MB"
            rows.append((name, f"{growth:.1f} MB", verdict(growth < GROWTH_MB)))
        rows.append(("That task, from dispatch to done", f"{time.monotonic() - began:.1f} s", None))
        slowest = max(_cancel(server, bridge) for _ in range(5))
        name = "From a cancel to the end of an agent that prints at full speed, worst of 5"
        rows.append((name, f"{slowest:.0f} ms", verdict(slowest < CANCEL_MS)))
    title = f"A flood of output. Targets: less than {GROWTH_MB} MB of growth, a cancel within {CANCEL_MS} ms"
    print_table(title, ("What", "Measured", "Target"), rows)


def _cancel(server, bridge):
    task = server.run(_PRINTS)
    stored = "SELECT coalesce(sum(length(text)), 0) FROM workflow_attemptevent WHERE task_id = %s"
    until(lambda: server.sql(stored, task.id)[0][0] > limits.LOG_HEAD_BYTES // 2, "the flood")
    [agent] = [child for child in bridge.children(recursive=True) if _is_printing(child)]

    def cancel():
        task.act("cancel")
        deadline = time.monotonic() + 60
        while _is_printing(agent):
            assert time.monotonic() < deadline, "The agent outlived the cancel."
            time.sleep(0.002)

    return milliseconds(cancel)


def _is_printing(process):
    try:
        return process.name() == "yes" and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
