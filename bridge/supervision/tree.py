"""Finding and ending every process that a command started.

A command's processes inherit a mark, which names the folder of the Bridge that owns them and the run. It
outlives `setsid`, a dead parent and a dead Bridge, and no process id is ever stored, so none can go stale.
On Linux the mark is the value of a resource limit that the kernel ignores, which survives `env -i` too.
Elsewhere it is an environment variable. The Bridge bears the mark of run 0, and so its Git commands do.
"""

import hashlib
import itertools
import os
import resource
import secrets
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from bridge.supervision.clock import now
from workflow.protocol import limits

MARK_VARIABLE = "HEYAIRA_RUN"
RECHECK_SECONDS = 0.01
_RLIMIT_LOCKS = 10
_RUN_BITS = 24
_runs = itertools.count(secrets.randbits(_RUN_BITS))

Members = Callable[[], Collection[psutil.Process]]


def _owner_bits(owner: Path) -> int:
    return int.from_bytes(hashlib.sha256(bytes(owner.resolve())).digest()[:5]) >> 2


def new_mark(owner: Path) -> int:
    return _owner_bits(owner) << _RUN_BITS | 1 + next(_runs) % ((1 << _RUN_BITS) - 1)


def put_mark(pid: int, mark: int) -> None:
    if sys.platform == "linux":
        with suppress(ProcessLookupError):
            resource.prlimit(pid, _RLIMIT_LOCKS, (mark, resource.RLIM_INFINITY))


def _mark_of(pid: int) -> int:
    if sys.platform == "linux":
        return int(resource.prlimit(pid, _RLIMIT_LOCKS)[0])
    return int(psutil.Process(pid).environ().get(MARK_VARIABLE, -1))


def _living(pids: Iterable[int], belongs: Callable[[int], bool]) -> set[psutil.Process]:
    found = set()
    for pid in pids:
        with suppress(OSError, ValueError, psutil.Error):
            if belongs(pid):
                process = psutil.Process(pid)
                # Asked again, now that `process` guards against a reused id.
                if belongs(pid) and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1):
                    found.add(process)
    return found


def marked(leader: int, mark: int) -> set[psutil.Process]:
    """`leader` is an unreaped child of ours, so its id still names its session."""
    return _living(psutil.pids(), lambda pid: os.getsid(pid) == leader or _mark_of(pid) == mark)


def descendants(leader: int) -> list[psutil.Process]:
    """Parents come before their children."""
    with suppress(psutil.Error):
        children = psutil.Process(leader).children(recursive=True)
        living = _living((child.pid for child in children), lambda _: True)
        return [child for child in children if child in living]
    return []


def send(processes: Iterable[psutil.Process], *signals: signal.Signals) -> None:
    for process, number in itertools.product(processes, signals):
        with suppress(psutil.Error):
            process.send_signal(number)


def terminate(processes: Iterable[psutil.Process]) -> None:
    # A stopped process takes TERM only once it runs again.
    send(processes, signal.SIGTERM, signal.SIGCONT)


def kill(members: Members) -> None:
    """Until none is left: one may fork between the look and the signal."""
    give_up = now() + limits.STOP_GRACE_SECONDS
    while (left := members()) and now() < give_up:
        send(left, signal.SIGKILL)
        time.sleep(RECHECK_SECONDS / 10)


def mark_as_bridge(owner: Path) -> None:
    """Once, so that no Git command costs a call more, or runs unmarked for an instant."""
    mark = _owner_bits(owner) << _RUN_BITS
    os.environ[MARK_VARIABLE] = str(mark)
    put_mark(os.getpid(), mark)


def end_orphans(owner: Path) -> int:
    """End what an earlier Bridge of this folder left running, before starting anything. Returns how many."""
    bridge = _owner_bits(owner) << _RUN_BITS
    found = _end(lambda: _living(psutil.pids(), lambda pid: 0 < _mark_of(pid) - bridge < 1 << _RUN_BITS))
    # Git leads a session. A daemon that it left, such as a shared ssh connection, is the user's by now.
    leaders = _living(psutil.pids(), lambda pid: _mark_of(pid) == bridge and _is_git(pid))
    sessions = {leader.pid for leader in leaders}

    def git() -> set[psutil.Process]:
        pids = psutil.pids() if sessions else ()
        return _living(pids, lambda pid: os.getsid(pid) in sessions and _mark_of(pid) == bridge)

    # It may be writing the user's files for a merge, and is better finished than cut short.
    _wait_for(lambda: _living(sessions, _is_git))
    return found + _end(git)


def _is_git(pid: int) -> bool:
    return os.getsid(pid) == pid and psutil.Process(pid).name() == "git"


def _end(members: Members) -> int:
    if found := members():
        terminate(found)
        _wait_for(members)
        kill(members)
    return len(found)


def _wait_for(members: Members) -> None:
    grace_ends = now() + limits.STOP_GRACE_SECONDS
    while members() and now() < grace_ends:
        time.sleep(RECHECK_SECONDS)
