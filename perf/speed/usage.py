"""CPU time and memory of named processes, each with all that it has started."""

from collections import Counter
from contextlib import suppress

import psutil

STARTED = "{}: what it started"


def cpu_seconds(roots: dict[str, int]) -> Counter[str]:
    """So far. A process that has ended counts for the one that waited for it."""
    seconds: Counter[str] = Counter()
    for name, process in _family(roots):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds[name if process.pid == roots[name] else STARTED.format(name)] += times.user + times.system
            seconds[STARTED.format(name)] += times.children_user + times.children_system
    return seconds


def pss_megabytes(roots: dict[str, int]) -> Counter[str]:
    megabytes: Counter[str] = Counter()
    for name, process in _family(roots):
        with suppress(psutil.NoSuchProcess):
            megabytes[name] += process.memory_full_info().pss / 2**20
    return megabytes


def _family(roots: dict[str, int]) -> list[tuple[str, psutil.Process]]:
    members = []
    for name, pid in roots.items():
        waiting = [psutil.Process(pid)]
        while waiting:
            members.append((name, process := waiting.pop()))
            with suppress(psutil.NoSuchProcess):
                waiting += [child for child in process.children() if child.pid not in roots.values()]
    return members
