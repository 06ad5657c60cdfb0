"""Many nodes at once, each with a live attempt: whether the server keeps up, and what one node costs it."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from statistics import median

import redis

from perf.scale.node import SimulatedNode
from perf.scale.server import p95, running
from perf.table import print_table, verdict
from workflow.protocol import limits
from workflow.protocol.node import queue_of

SECONDS, LOG_SECONDS = 30, 2
# Short enough to run out within the measurement. A Bridge renews four times a lease.
LEASE_SECONDS = 20
LINE = "x" * 199 + "\n"
_WRITES = """
SELECT pg_current_wal_lsn() - '0/0', pg_current_xact_id()::text::bigint,
       (SELECT count(*) FROM workflow_attemptevent WHERE kind = 'log'), pg_table_size('workflow_attemptevent')
       + pg_indexes_size('workflow_attemptevent')
"""


def measure(count):
    with running(lease_seconds=LEASE_SECONDS) as server, ThreadPoolExecutor(2 * count) as threads:
        nodes = [SimulatedNode(server, f"node-{number}") for number in range(count)]
        runs = _start_all(nodes)
        with ExitStack() as connections:
            broker = connections.enter_context(
                redis.Redis.from_url(server.launch.redis_url, socket_timeout=60, max_connections=2 * count)
            )
            before, began = _counters(server, broker), time.monotonic()
            starts = [began + LOG_SECONDS * number / count for number in range(count)]
            listening = threads.map(partial(_wait_for_bells, broker, began + SECONDS), nodes)
            lives = list(threads.map(_live, runs, starts))
            after, seconds = _counters(server, broker), time.monotonic() - began
            list(listening)  # Raises what any of them met.
        [(leased,)] = server.sql("SELECT count(*) FROM workflow_attempt WHERE outcome IS NULL")
    used = {name: float(after[name] - before[name]) for name in before}
    lost = max(count - leased, sum(not held for held, _ in lives))
    _report(count, lost, [lags for _, lags in lives], used, seconds)


def _start_all(nodes):
    runs, renewed = [], time.monotonic()
    for node in nodes:
        runs.append(node.start())
        if time.monotonic() - renewed > LEASE_SECONDS / 4 or node is nodes[-1]:
            assert all(run.renew() for run in runs), "A lease ran out before the measurement began."
            renewed = time.monotonic()
    return runs


def _live(run, start):
    """Whether the lease held, and how long each line took from being due to being stored.

    As in the Bridge, lines that fall due while a request is under way travel together in the next.
    """
    due = [start + offset for offset in range(0, SECONDS, LOG_SECONDS)]
    held, lags, beat_due = True, [], start + run.task % (LEASE_SECONDS // 4)
    while len(lags) < len(due):
        time.sleep(max(0, min(due[len(lags)], beat_due) - time.monotonic()))
        if beat_due <= time.monotonic():
            beat_due = time.monotonic() + LEASE_SECONDS / 4
            held &= run.renew()
        if batch := [moment for moment in due[len(lags) :] if moment <= time.monotonic()]:
            run.log(*[LINE] * len(batch))
            lags += [1000 * (time.monotonic() - moment) for moment in batch]
    return held, lags


def _wait_for_bells(broker, until, node):
    while (left := until - time.monotonic()) > 0.1:
        broker.brpop([queue_of(node.credentials.node_id)], min(left, limits.HEARTBEAT_SECONDS))


def _counters(server, broker):
    counters = dict(zip(("wal", "commits", "lines", "stored"), server.sql(_WRITES)[0], strict=True))
    commands = broker.info("commandstats")
    greetings = ("cmdstat_auth", "cmdstat_hello", "cmdstat_client")
    counters["commands"] = sum(
        each["calls"] for name, each in commands.items() if not name.startswith(greetings)
    )
    return counters | server.cpu()


def _report(count, lost, lags, used, seconds):
    sent, third = sum(map(len, lags)), len(lags[0]) // 3
    early, late = (
        median(lag for own in lags for lag in own[part]) for part in (slice(third), slice(-third, None))
    )
    growth = f"{early:.0f} ms in the first third, {late:.0f} ms in the last"
    print_table(
        f"{count} simulated nodes for {SECONDS} s: {len(LINE)} bytes of log each {LOG_SECONDS} s, "
        f"a heartbeat each {LEASE_SECONDS // 4} s",
        ("What", "Measured", "Target"),
        [
            ("Leases lost", lost, verdict(not lost)),
            ("Lines stored", f"{used['lines']:,.0f} of {sent:,}", verdict(used["lines"] == sent)),
            ("Backlog: median wait of a line", growth, verdict(late < min(max(1.5 * early, 100), 1000))),
            ("p95 wait of a line, ms", p95([lag for own in lags for lag in own]), None),
        ],
    )
    costs = {
        **{
            f"CPU of {name}, ms a second": 1000 * used[name]
            for name in ("web", "worker", "postgres", "redis")
        },
        "Postgres commits that write, a second": used["commits"],
        "Postgres WAL, KiB a second": used["wal"] / 1024,
        "Stored log with its indexes, KiB a second": used["stored"] / 1024,
        "Redis commands, a second": used["commands"],
    }
    rows = [(name, (each := total / seconds / count), 10_000 * each) for name, total in costs.items()]
    print_table("What a node costs the server", ("What", "One node", "Times 10,000"), rows)
