"""Calling a rival's API, and seeing its work finish."""

import time
from collections.abc import Callable
from typing import Any

import urllib3

from perf.speed.work import PATIENCE_SECONDS, NotDoneError

GLANCE_SECONDS = 0.02
STALL_SECONDS = 20
"""A burst is over once no task has finished for this long."""


class Api:
    def __init__(self, url: str, headers: dict[str, str] | None = None) -> None:
        self.url = url
        self._http = urllib3.PoolManager(headers=headers, timeout=PATIENCE_SECONDS)

    def __call__(self, method: str, path: str, **body: object) -> Any:
        reply = self._http.request(method, f"{self.url}/{path}", json=body or None)
        if reply.status >= 300:
            raise NotDoneError(f"{method} {path} answered {reply.status}: {reply.data[:500]!r}")
        return reply.json()

    def is_up(self) -> bool:
        try:
            return self._http.request("GET", f"{self.url}/health", retries=False).status == 200
        except urllib3.exceptions.HTTPError:
            return False


def wait_for(condition: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise NotDoneError(f"waited {seconds} s for {what}")
        time.sleep(GLANCE_SECONDS)


def finishing_times(tasks: int, finished: Callable[[], int]) -> list[float]:
    wait_for(finished, "the first task of the burst")
    done_at = [time.time()]
    while len(done_at) < tasks and time.time() - done_at[-1] < STALL_SECONDS:
        time.sleep(GLANCE_SECONDS)
        done_at += [time.time()] * (finished() - len(done_at))
    return done_at
