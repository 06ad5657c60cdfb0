"""A rival gets loopback alone, a clean environment, its own home, and process ids of its own."""

import os
import pwd
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

from bridge import programs
from bridge.sandbox.probe import find_sandbox
from heyaira.stack.postgres import NEWEST_MAJOR
from heyaira.stack.redis import PACKAGE as REDIS
from perf.speed.work import PATH, NotDoneError

_ROOT = os.geteuid() == 0
_UNSHARE = ("unshare", *(() if _ROOT else ("--map-current-user",)))


def has_loopback_alone() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def leave_the_network() -> None:
    """Start this command again in a network namespace, which all contenders then share."""
    if has_loopback_alone():
        return
    for package in (f"postgresql={NEWEST_MAJOR}", REDIS):
        programs.fetch(package)
    find_sandbox()  # May fetch bubblewrap.
    # The capabilities that raise the interface are dropped again: bubblewrap refuses a user who has any.
    script = (
        'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && '
        'exec setpriv --ambient-caps=-all --inh-caps=-all "$@"'
    )
    again = [sys.executable, *sys.orig_argv[1:]]
    os.execvp("unshare", [*_UNSHARE, "--net", "--keep-caps", "sh", "-c", script, "sh", *again])


@contextmanager
def isolated(command: Sequence[object], folder: Path, cwd: Path, env: dict[str, str]) -> Iterator[int]:
    """The pid under which the command runs, and any daemon that it leaves. All of them end with the block.

    Root hands `folder` to `nobody`, and runs the command as that user.
    """
    assert has_loopback_alone()
    (folder / "home").mkdir(exist_ok=True)
    env = {"PATH": PATH, "HOME": str(folder / "home"), "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"} | env
    argv = ["setpriv", "--pdeathsig=KILL", *_UNSHARE, "--pid", "--fork", "--kill-child", "--mount-proc"]
    argv += ["sh", "-c", '"$@"; echo "exit code $?"; sleep 86400', "sh"]
    if _ROOT:
        user = pwd.getpwnam("nobody")
        subprocess.run(["chown", "-R", f"{user.pw_uid}:{user.pw_gid}", folder], check=True)
        argv += ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    log = folder / "output.log"
    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen([*argv, *map(str, command)], cwd=cwd, env=env, **streams)
    try:
        yield process.pid
    except NotDoneError as error:
        raise NotDoneError(f"{error}\nIts last output:\n{log.read_text(errors='replace')[-2000:]}") from None
    finally:
        # A namespace's first process takes the others with it, and `unshare` returns once they are gone.
        for first in psutil.Process(process.pid).children():
            first.kill()
        process.wait()
