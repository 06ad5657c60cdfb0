"""The same reads on a small and a large server, in turns, so that the machine's load weighs on both alike."""

import os
from contextlib import suppress
from functools import partial
from statistics import median
from urllib.parse import urlencode

from perf.scale.seed import fill
from perf.scale.server import milliseconds, p95, running
from perf.table import print_table, verdict

FEW = 500
RATIO, SLOWEST_MS = 1.5, 250
SAMPLES = 40
_LISTS = {
    "list": {},
    "list, blocked": {"phase": "blocked", "limit": 25},
    "search, in half of all": {"search": "export"},
    "search, in 1%": {"search": "invoice"},
    "search, in the 10 oldest": {"search": "zeppelin"},
    "search, prefix": {"search": "migr"},
    "search, common and rare": {"search": "export zeppelin"},
}
_PAGES = {"insights": "/insights", "admin, tasks": "/admin/workflow/task/"}
_EVENTS = "SELECT (SELECT count(*) FROM workflow_attemptevent) + (SELECT count(*) FROM workflow_historyentry)"


def measure(many):
    with running() as small, running() as large:
        ways = {small: reads_of(small, fill(small, FEW).id), large: reads_of(large, fill(large, many).id)}
        [(events, size)] = large.sql(f"{_EVENTS}, pg_size_pretty(pg_database_size(current_database()))")
        compare(ways, f"Reads at {FEW} tasks, and at {many:,} with {events:,} events ({size})")


def compare(ways, title):
    small, large = ways
    for server in ways:
        server.sql("CREATE EXTENSION IF NOT EXISTS pg_buffercache")
    rows = []
    for name in ways[small]:
        pair = {server: reads[name] for server, reads in ways.items()}
        assert pair[small]()
        assert pair[large]()
        warm, cold = _in_turns(pair, lambda _: None), _in_turns(pair, _chill)
        row = [*name]
        for times in (warm, cold):
            few, lots = p95(times[small]), p95(times[large])
            row += [few, lots, lots / few, median(times[large]) / median(times[small])]
            row.append(verdict(lots / few <= RATIO and lots < SLOWEST_MS))
        rows.append(row)
    figures = ("few", "many", "ratio", "of medians", "target")
    columns = [f"{kind}: {what}" for kind in ("Warm", "Cold") for what in figures]
    title += f": p95 in ms. Target: a ratio of at most {RATIO}, and under {SLOWEST_MS} ms"
    print_table(title, ["Read", "Door", *columns], rows)


def reads_of(server, task):
    """Each returns what it found, which must be something."""

    def tasks(read):
        return lambda: read()["tasks"]

    reads = {}
    for name, query in _LISTS.items():
        reads[name, "MCP"] = tasks(partial(server.tool, "task_list", **query))
        reads[name, "REST"] = tasks(partial(server.get, "tasks", **query))
        if "limit" not in query:  # A page takes none, and the two sizes would show unequal numbers of rows.
            reads[name, "page"] = partial(server.page, f"/?{urlencode(query)}")
    for name, tool, path in (("detail", "task_get", ""), ("history", "task_history", "/history")):
        reads[name, "MCP"] = partial(server.tool, tool, task_id=task)
        reads[name, "REST"] = partial(server.get, f"tasks/{task}{path}")
        reads[name, "page"] = partial(server.page, f"/tasks/{task}{path}")
    reads["overview", "MCP"] = partial(server.tool, "project_overview")
    reads["overview", "REST"] = partial(server.get, "overview")
    for name, path in _PAGES.items():
        reads[name, "page"] = partial(server.page, path)
    return reads


def _in_turns(reads, prepare):
    times = {server: [] for server in reads}
    for _ in range(SAMPLES):
        for server, read in reads.items():
            prepare(server)
            times[server].append(milliseconds(read))
    return times


def _chill(server):
    """Empties Postgres' buffers, and the system's cache of this database's files."""
    server.sql("SELECT pg_buffercache_evict_all()")
    files = "SELECT pg_relation_filepath(oid) FROM pg_class WHERE oid >= 16384 AND relpages > 0"
    for (name,) in server.sql(files):
        with suppress(FileNotFoundError), (server.launch.postgres.data / name).open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
