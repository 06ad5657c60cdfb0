"""The Work Center's figures: `python -m perf.pages [browser] [streams] [scale]`.

A real web process, Postgres and Chromium. The node is scripted, and calls the services from this process.
"""

# ruff: noqa: E402 - the models can be imported only once Django is set up
import json
import logging
import os
import socket
import sys
import time
from contextlib import ExitStack
from statistics import median, quantiles
from urllib.parse import urlsplit

import django
import psutil
import urllib3

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from perf.ballast import grow_to
from tests.center.browsing import chromium, open_page, session_of, settle, web_process
from tests.center.showroom import CODE, CRITERIA, TRANSCRIPT, Showroom, finish_work
from tests.harness import servers
from workflow.protocol import events as e
from workflow.protocol import limits


def report(name, figures):
    print(f"{name:44} {figures}  (load {os.getloadavg()[0]:.1f})", flush=True)


def longest_stall(page, name, path, meanwhile=None):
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
    cpu, wall = (max(each[key] for each in tasks) / 1000 for key in ("tdur", "dur"))
    report(name, f"longest task {cpu:.0f} ms of CPU, {wall:.0f} ms by the clock")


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


def in_the_browser(room, paths, originals, session):
    with web_process() as url, chromium() as browser:
        page = open_page(browser, url, session)
        page.goto(paths["accepted"])  # Chromium's own start is not the page's.
        page.mouse.move(800, 500)
        for size in (50, 500, 5000):
            grow_to(size, originals)
            longest_stall(page, f"Home, {size} tasks, 20 streaming", "/", lambda: stream_twenty(room))
        huge = huge_task(room)
        longest_stall(page, "A diff of 5,000 files", f"/tasks/{huge}/diff")
        longest_stall(page, "A 100 MB log, at its end", f"/tasks/{huge}/log")
        longest_stall(page, "A 100 MB log, from its start", f"/tasks/{huge}/log?start")
        longest_stall(page, "Insights", "/insights")
        steps = [
            {"name": f"t{n}", "goal": f"Step {n}", "criteria": CRITERIA, "after": [f"t{n // 3}"] * (n > 0)}
            for n in range(500)
        ]
        plan = room.call("plan_create", tasks=steps, dispatch={"worker": "claude"})
        longest_stall(page, "A plan of 500 tasks", f"/plans/{plan.id}")

        page.goto("/")
        settle(page)
        page.wait_for_timeout(5000)
        own = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
        before = sum(sum(each.cpu_times()[:2]) for each in own)
        page.wait_for_timeout(30_000)
        used = sum(sum(each.cpu_times()[:2]) for each in own) - before
        report("Idle home page, all of Chromium, 30 s", f"{100 * used / 30:.2f}% of a core")


def with_many_streams(room, paths, originals, session):
    def hear(reader, word):
        heard = b""
        while word not in heard:
            heard += (data := reader.recv(1 << 20))
            assert data, "The stream ended."

    grow_to(500, originals)
    tasks = [room.call("task_create", goal="Watched").id for _ in range(200)]
    cases = {"the home page": ["board"] * 200, "200 task pages": [f"task?id={each}" for each in tasks[::-1]]}
    for name, streams in cases.items():
        with web_process() as url, ExitStack() as sockets:
            readers = []
            for stream in streams:
                readers.append(
                    sockets.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
                )
                headers = f"Host: 127.0.0.1\r\nCookie: {settings.SESSION_COOKIE_NAME}={session}"
                readers[-1].sendall(f"GET /live/{stream} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
                hear(readers[-1], b"data:")
            waits = []
            for number in range(40):
                time.sleep(0.5)
                room.act("update", tasks[-1], title=f"Event {number}.")
                committed = time.perf_counter()
                for reader in readers[: streams.count(streams[0])]:
                    hear(reader, f"Event {number}.".encode())
                waits.append(time.perf_counter() - committed)
            report(f"Event to its last reader, 200 on {name}", spread(waits))


def at_scale(room, paths, originals, session, many=100_000):
    """Two databases and two servers take turns, so that the machine's load weighs on both alike."""
    grow_to(500, originals)
    name = connection.settings_dict["NAME"]
    connection.close()
    connection.close_pool()
    with connection._nodb_cursor() as cursor:
        # A session left by an earlier part of this run would keep the database from being copied.
        others = "FROM pg_stat_activity WHERE datname = %s AND pid <> pg_backend_pid()"
        cursor.execute(f"SELECT pg_terminate_backend(pid, 5000) {others}", [name])
        cursor.execute(f"CREATE DATABASE few TEMPLATE {name}")
    grow_to(many, originals)
    searches = {"search, common": "/?search=refunds", "search, rare": "/?search=invoices"}
    paths = paths | searches | {"needs you": "/?group=needs_you", "running list": "/?group=running"}
    http = urllib3.PoolManager(headers={"Cookie": f"{settings.SESSION_COOKIE_NAME}={session}"})
    with web_process(database="few") as few_url, web_process() as many_url:
        for page, path in paths.items():
            times = {few_url: [], many_url: []}
            for url in [few_url, many_url] * 21:
                began = time.perf_counter()
                assert http.request("GET", url + path, redirect=False).status == 200
                times[url].append(time.perf_counter() - began)
            few, lots = (each[1:] for each in times.values())
            ratio = median(lots) / median(few)
            report(page, f"500 tasks: {spread(few)}; {many:,}: {spread(lots)}; ratio {ratio:.2f}")


def spread(seconds):
    return f"median {1000 * median(seconds):.0f} ms, p95 {1000 * quantiles(seconds, n=20)[-1]:.0f} ms"


def main(parts):
    logging.disable(logging.INFO)
    measures = {"browser": in_the_browser, "streams": with_many_streams, "scale": at_scale}
    with servers.running(servers.POSTGRES, fsync="off"), servers.running(servers.REDIS):
        connection.creation.create_test_db(verbosity=0, serialize=False)
        for part in parts or measures:
            call_command("flush", interactive=False)
            room = Showroom()
            paths = room.furnish()
            room.act("cancel", room.claim().assignment.contract.task)
            done, blocked = (int(paths[name].rpartition("/")[2]) for name in ("accepted", "blocked"))
            measures[part](room, paths, [done] * 19 + [blocked], session_of(room.owner.user))


if __name__ == "__main__":
    main(sys.argv[1:])
