"""The shell that stands between the Bridge and a command, inside the sandbox.

It holds the command back until its processes can be found, and reports how it ended: bubblewrap gives
128 + N for both `exit 137` and SIGKILL, but a shell names the signal that killed its child (all
but INT and PIPE). Then it waits, because under bubblewrap it is process 1, and its exit is
the end of every other process.
"""

import os
import signal
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from bridge.supervision import tree

_SHELL = "/bin/sh"
# As `sh`, bash names no signal.
_SCRIPT = """\
[ -z "$BASH_VERSION" ] || set +o posix
cd "$1" && shift && unset OLDPWD || exit
trap : HUP INT QUIT TERM
echo ready >&3 && read -r go <&3 || exit
exec 4>&2 2>&3
(exec "$@" 2>&4 3>&- 4>&-)
echo "ended $?" >&3
until read -r go <&3 || [ $((tries += 1)) -gt 9 ]; do :; done
"""
_RESET_SIGNALS = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGPIPE,
    signal.SIGTERM,
    signal.SIGXFSZ,
)


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    owner: Path
    """The folder by which `end_orphans` finds this command's processes."""
    stdin: bytes = b""
    wrapper: Sequence[str] = ()
    """The sandbox's own command line."""
    own_process_ids: bool = False
    """The wrapper runs its command as process 1 of a new namespace, which dies with the Bridge."""


def _start_session(argv: list[str], env: Mapping[str, str], descriptors: Sequence[int]) -> int:
    spawn = partial(
        os.posix_spawnp,
        file_actions=[(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(descriptors)],
        setsigmask=(),
        setsigdef=_RESET_SIGNALS,
    )
    try:
        return spawn(argv[0], argv, env, setsid=True)
    except NotImplementedError:  # A portable Python, such as conda's, is built for a glibc without it.
        return spawn("setsid", ["setsid", *argv], env)


class Keeper:
    def __init__(self, command: Command, stdin: int, stdout: int, stderr: int) -> None:
        self.channel, theirs = socket.socketpair()
        self.started = False
        self.code: int | None = None
        self.signal: int | None = None
        self._heard = b""
        self._contained = command.own_process_ids
        self._mark = tree.new_mark(command.owner)
        argv = [*command.wrapper, _SHELL, "-c", _SCRIPT, "heyaira", str(command.cwd), *command.argv]
        with theirs:
            env = {**command.env, tree.MARK_VARIABLE: str(self._mark)}
            self._pid = _start_session(argv, env, [stdin, stdout, stderr, theirs.fileno()])
        tree.put_mark(self._pid, self._mark)
        self._release()

    @property
    def ended(self) -> bool:
        return self.code is not None or self.signal is not None

    def listen(self) -> bool:
        """Take what the channel holds. False once there is nothing more to hear."""
        data = b""
        with suppress(ConnectionError):
            data = self.channel.recv(4096)
        self._heard = (self._heard + data)[-4096:]
        self.started = self.started or self._heard.startswith(b"ready\n")
        said, found, status = self._heard.removeprefix(b"ready\n").rpartition(b"ended ")
        if found and status.endswith(b"\n") and status.strip().isdigit():
            code = int(status)
            self.code, self.signal = (None, code - 128) if said and code > 128 else (code, None)
        elif not data:
            self.signal = signal.SIGKILL.value
        return not self.ended

    def members(self) -> list[psutil.Process]:
        """The command's living processes, parents first: a script must not go on when its child dies."""
        below = tree.descendants(self._pid)
        if self._contained:
            return below[1:]
        return below + [p for p in tree.marked(self._pid, self._mark) - {*below} if p.pid != self._pid]

    def end(self) -> None:
        """Kill whatever is left, and return once it is gone."""
        if not self._contained:
            tree.send([] if self.ended else self.members(), signal.SIGKILL)
            os.kill(self._pid, signal.SIGKILL)
            tree.kill(lambda: tree.marked(self._pid, self._mark))
        elif self.ended and self._let_go():
            return
        else:
            self.channel.close()
            tree.kill(lambda: tree.descendants(self._pid))
            os.kill(self._pid, signal.SIGKILL)
        self.channel.close()
        os.waitpid(self._pid, 0)

    def _let_go(self) -> bool:
        """The quick way out of a namespace: bubblewrap exits only when the kernel has emptied it."""
        self._release()
        self.channel.settimeout(1)
        try:
            self.channel.recv(1)
        except TimeoutError:
            return False
        except ConnectionError:
            pass
        self.channel.close()
        os.waitpid(self._pid, 0)
        return True

    def _release(self) -> None:
        with suppress(ConnectionError):
            self.channel.send(b"\n")
