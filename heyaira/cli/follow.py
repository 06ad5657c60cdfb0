"""Follow a task to its rest: its history says what to show, and the task itself says how it ended."""

import json
import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NoReturn

from heyaira.cli.client import Client, Outage
from heyaira.cli.exits import Exit
from heyaira.cli.output import Json, tell
from heyaira.cli.progress import Progress, progress_for_stderr
from heyaira.cli.report import print_task
from workflow.protocol import limits
from workflow.protocol.errors import HeyAiraError, Unavailable

QUIET_SECONDS = 2


def follow_and_exit(client: Client, task: Json, timeout: float | None, as_json: bool) -> NoReturn:
    task = follow(client, task, timeout)
    print_task(task, as_json=as_json)
    sys.exit(exit_code_of(task))


def exit_code_of(task: Json) -> Exit:
    if not task["at_rest"]:
        return Exit.TIMED_OUT
    return Exit.OK if task["status"] == "done" else Exit.NOT_DONE


def follow(client: Client, task: Json, timeout: float | None = None) -> Json:
    """The task at rest, or as it stands when `timeout` has passed."""
    if task["at_rest"] or timeout == 0:
        return task
    try:
        with progress_for_stderr() as progress:
            task = _Follower(client, task, progress).run(math.inf if timeout is None else timeout)
    except KeyboardInterrupt:
        number = task["id"]
        tell(f"\nTask {number} goes on. Follow it: heyaira wait {number}. Stop it: heyaira cancel {number}.")
        raise
    tell()
    return task


class _Follower:
    """Threads read from the server. Only the main thread draws, so Ctrl-C and the timeout act at once."""

    def __init__(self, client: Client, task: Json, progress: Progress) -> None:
        self._client, self._progress = client, progress
        self._path = f"tasks/{task['id']}"
        self._news: SimpleQueue[Callable[[], None] | Exception | Json] = SimpleQueue()
        self._sequence = 0

    def run(self, timeout: float) -> Json:
        deadline = time.monotonic() + timeout
        Thread(target=self._read_history, daemon=True).start()
        if self._progress.shows_output:
            Thread(target=self._read_log, daemon=True).start()
        quiet = QUIET_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            try:
                news = self._news.get(timeout=min(left, quiet))
            except Empty:
                if self._progress.is_waiting:
                    Thread(target=self._ask_why, daemon=True).start()
                quiet = min(2 * quiet, limits.WAIT_SECONDS)
                continue
            if isinstance(news, Exception):
                raise news
            if isinstance(news, dict):
                return news
            phase = self._progress.phase
            news()
            if phase != self._progress.phase:
                quiet = QUIET_SECONDS
        return self._client.get(self._path)

    def _read_history(self) -> None:
        outage = Outage(self._client, lambda text: self._news.put(partial(self._progress.remark, text)))
        try:
            while True:
                try:
                    self._read_stream(outage)
                    if (task := self._client.get(self._path))["at_rest"]:
                        self._news.put(task)
                        return
                except (Unavailable, OSError, HTTPException) as error:
                    outage.endure(error)
        except Exception as error:
            self._news.put(error)

    def _read_stream(self, outage: Outage) -> None:
        resume = {"Last-Event-ID": str(self._sequence), "Accept": "text/event-stream"}
        with self._client.open("GET", f"{self._path}/stream", None, **resume) as stream:
            for line in stream:
                outage.end()
                if line.startswith(b"data:") and line.endswith(b"\n"):
                    entry = json.loads(line[5:])
                    self._sequence = entry["sequence"]
                    self._news.put(partial(self._progress.happened, entry))

    def _read_log(self) -> None:
        cursor = 0
        while True:
            try:
                page = self._client.get(f"{self._path}/log", cursor=cursor, wait=limits.WAIT_SECONDS)
            except HeyAiraError:  # The reader of the history says so, and decides when to give up.
                time.sleep(QUIET_SECONDS)
                continue
            self._news.put(partial(self._progress.wrote, page["chunks"]))
            cursor = page["next"]
            if page["at_rest"]:
                return

    def _ask_why(self) -> None:
        with suppress(HeyAiraError):
            self._news.put(partial(self._progress.waits_on, self._client.get(self._path)["waiting_on"]))
