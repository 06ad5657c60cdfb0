"""Emptying package caches that have outgrown their use. Only whole: each tool has its own index in them."""

import fcntl
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bridge.sandbox.caches import VERIFY, WORK
from workflow.protocol import limits

_LOCK = "in-use"


@contextmanager
def using_caches(caches: Path) -> Iterator[None]:
    """What setup installed may point into a cache, so none goes until the last checkout is done with."""
    with _locked(caches, fcntl.LOCK_SH) as lock:
        try:
            yield
        finally:
            os.utime(lock)


def prune_caches(caches: Path, discard: Callable[[Path], None], used_since: float) -> None:
    """Waits for a moment when no attempt or merge uses them."""
    with suppress(OSError, ValueError):
        if (caches / _LOCK).stat().st_mtime >= used_since:
            for cache in filter(_has_outgrown, (caches / WORK, caches / VERIFY)):
                with _locked(caches, fcntl.LOCK_EX):
                    discard(cache)
                    cache.with_suffix(".size").unlink()


def _has_outgrown(cache: Path) -> bool:
    """Its first size shows what the project needs: a large one must not fetch everything for each task."""
    if not cache.is_dir():
        return False
    measured = subprocess.run(["du", "-sk", cache], capture_output=True, check=False).stdout
    size, first = int(measured.partition(b"\t")[0]) * limits.KIB, cache.with_suffix(".size")
    if not (first.exists() and first.read_text()):
        first.write_text(str(size))
    return size > max(limits.PACKAGE_CACHE_BYTES, 2 * int(first.read_text()))


@contextmanager
def _locked(caches: Path, how: int) -> Iterator[int]:
    caches.mkdir(parents=True, exist_ok=True)
    with (caches / _LOCK).open("a+b") as lock:
        fcntl.flock(lock, how)
        yield lock.fileno()
