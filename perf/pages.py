"""The Work Center's figures that need a browser: `python -m perf.pages [idle] [stalls]`.

A real web process, Postgres and Chromium. The node is scripted, and calls the services from this process.
"""

# ruff: noqa: E402 - the models can be imported only once Django is set up
import json
import logging
import os

import click
import django
import psutil

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.core.management import call_command
from django.db import connection

from perf.ballast import grow_to
from perf.table import load_average, print_machine, print_table, verdict
from tests.center.browsing import chromium, open_page, session_of, settle, web_process
from tests.center.showroom import CODE, CRITERIA, TRANSCRIPT, Showroom, finish_work
from tests.harness import servers
from workflow.protocol import events as e
from workflow.protocol import limits

HOME_STALL_MS, STALL_MS, IDLE_PERCENT = 50, 100, 2


def longest_stall(page, path, target, meanwhile=None):
    """The longest task on the page's main thread, from navigation on, by Chromium's own trace."""
    page.context.browser.start_tracing(page=page, categories=["toplevel"])
    page.goto(path)
    settle(page)
    if meanwhile:
        meanwhile()
    for _ in range(5):
        page.mouse.wheel(0, 5000)
        page.wait_for_timeout(200)
    events = json.loads(page.context.browser.stop_tracing())["traceEvents"]
    main = {(each["pid"], each["tid"]) for each in events if each["args"].get("name") == "CrRendererMain"}
    tasks = [each for each in events if (each["pid"], each["tid"]) in main and "tdur" in each]
    cpu, clock = (max(each[key] for each in tasks) / 1000 for key in ("tdur", "dur"))
    return cpu, clock, f"under {target}: {verdict(clock < target)}"


def stream_twenty(room):
    for number in range(20):
        room.start(f"Streaming {number}")
    runs = [room.claim().start() for _ in range(20)]
    for _ in range(5):
        for run in runs:
            run.send(e.Log(stream="agent", text=TRANSCRIPT))
    for run in runs:
        room.act("cancel", run.assignment.contract.task)


def huge_task(room):
    """5,000 files, and all that the server keeps of a 100 MB log."""
    task_id, size = room.start("Huge"), limits.LOG_CHUNK_BYTES
    run = room.claim().start()
    chunk = (TRANSCRIPT * 200)[:size]
    run.send(*[e.Log(stream="agent", text=chunk)] * ((limits.LOG_HEAD_BYTES + limits.LOG_TAIL_BYTES) // size))
    finish_work(run, files=[e.FileDiff(path=f"m{n}.py", status="modified", patch=CODE) for n in range(5000)])
    room.act("cancel", task_id)
    return task_id


def large_plan(room):
    steps = [
        {"name": f"t{n}", "goal": f"Step {n}", "criteria": CRITERIA, "after": [f"t{n // 3}"] * (n > 0)}
        for n in range(500)
    ]
    return room.call("plan_create", tasks=steps, dispatch={"worker": "claude"}).id


def stalls(page, room, originals):
    rows = []
    for size in (50, 500, 5000):
        grow_to(size, originals)
        name = f"Home with {size:,} tasks, while 20 more start, print and stop"
        rows.append((name, *longest_stall(page, "/", HOME_STALL_MS, lambda: stream_twenty(room))))
    huge = huge_task(room)
    paths = {
        "A diff of 5,000 files": f"/tasks/{huge}/diff",
        "A 100 MB log, at its end": f"/tasks/{huge}/log",
        "The same, from its start": f"/tasks/{huge}/log?start",
        "Insights": "/insights",
        "A plan of 500 tasks": f"/plans/{large_plan(room)}",
    }
    rows += [(name, *longest_stall(page, path, STALL_MS)) for name, path in paths.items()]
    title = "The longest task on the page's main thread, in ms"
    print_table(title, ("Page", "CPU", "Clock", "Target"), rows)


def idle(page, room, originals):
    grow_to(500, originals)
    page.goto("/")
    settle(page)
    page.wait_for_timeout(5000)
    own = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
    before = sum(sum(each.cpu_times()[:2]) for each in own)
    page.wait_for_timeout(30_000)
    used = 100 * (sum(sum(each.cpu_times()[:2]) for each in own) - before) / 30
    title = f"An idle home page over 30 s, all of Chromium. Target: under {IDLE_PERCENT}%"
    print_table(title, ("Percent of a core", "Target"), [(used, verdict(used < IDLE_PERCENT))])


SECTIONS = {"idle": idle, "stalls": stalls}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
def main(sections):
    """Measure all sections, or those named."""
    logging.disable(logging.INFO)
    facts = {"Load average at the start": load_average()}
    with servers.running(servers.POSTGRES, fsync="off"), servers.running(servers.REDIS):
        connection.creation.create_test_db(verbosity=0, serialize=False)
        for name in sections or SECTIONS:
            call_command("flush", interactive=False)
            room = Showroom()
            paths = room.furnish()
            room.act("cancel", room.claim().assignment.contract.task)
            done, blocked = (int(paths[kind].rpartition("/")[2]) for kind in ("accepted", "blocked"))
            with web_process() as url, chromium() as browser:
                facts["Chromium"] = browser.version
                page = open_page(browser, url, session_of(room.owner.user))
                page.goto(paths["accepted"])  # Chromium's own start is not the page's.
                page.mouse.move(800, 500)
                SECTIONS[name](page, room, [done] * 19 + [blocked])
    print_machine(facts)


if __name__ == "__main__":
    main()
