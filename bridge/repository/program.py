"""Running the `git` program, and naming its failures."""

import errno
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from bridge.errors import Blocked
from bridge.supervision.stop import Stop
from workflow.protocol import limits
from workflow.protocol.reasons import Reason

T = TypeVar("T")

OLDEST_GIT = (2, 38)  # For `git merge-tree --write-tree`.
NAME, EMAIL = "HeyAira", "bridge@heyaira.invalid"
NO_CONFIGURATION = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}

# Other GIT_ variables, such as those that a hook inherits, would point a command at another repository.
_INHERITED = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH")
_ALWAYS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.fsync": "committed,reference",
    "core.filesRefLockTimeout": "10000",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": str(limits.REMOTE_SILENCE_SECONDS),
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_NO_SPACE = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "Out of diskspace")
_stop: ContextVar[Stop | None] = ContextVar("stop", default=None)


class GitFailed(Blocked):
    def __init__(self, detail: str) -> None:
        full = any(sign in detail for sign in _NO_SPACE)
        super().__init__(Reason.DISK_FULL if full else Reason.PREPARATION_FAILED, detail)


@contextmanager
def failing_as(reason: Reason, step: str) -> Iterator[None]:
    """Gives a failure of Git or of the disk the reason of its step, unless the disk is full."""
    try:
        yield
    except (GitFailed, OSError) as error:
        full = any(sign in str(error) for sign in _NO_SPACE)
        raise Blocked(Reason.DISK_FULL if full else reason, f"Could not {step}: {error}") from error


@contextmanager
def interrupted_by(stop: Stop | None) -> Iterator[None]:
    """A stop ends this thread's Git commands and is raised. Not for steps that keep or deliver work."""
    before = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(before)


def current_stop() -> Stop:
    return _stop.get() or Stop()


@contextmanager
def stoppable(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """This thread's stop ends the process, and is raised in the place of what came of that."""
    stop = current_stop()
    try:
        # On TERM, Git removes its lock files.
        with stop.calling(partial(_signal, process, signal.SIGTERM)):
            yield
    except BaseException:
        _signal(process, signal.SIGKILL)
        raise
    finally:
        stop.raise_if_requested()


@contextmanager
def meanwhile(step: Callable[[], T]) -> Iterator[Future[T]]:
    """Runs `step` beside the block, under the same stop. Both have ended when this returns or raises."""
    with ThreadPoolExecutor(1, "meanwhile") as thread:
        beside = thread.submit(copy_context().run, step)
        yield beside
    beside.result()


def installed_git() -> tuple[str, str]:
    """Its path and version."""
    if not (found := shutil.which("git")):
        raise Blocked(Reason.MISSING_TOOL, "Git is not on PATH.")
    said = subprocess.run([found, "--version"], capture_output=True, text=True, check=False).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        raise Blocked(Reason.MISSING_TOOL, f"{said or 'This Git'} is too old.")
    return found, said.removeprefix("git version ")


@cache
def _program() -> str:
    return installed_git()[0]


def inherited_environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
    silent = {"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
    return kept | silent | {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1"}


@dataclass(frozen=True)
class Git:
    """`git`, bound to one repository. It runs no hook, and has no terminal to ask anything on."""

    folder: Path
    environment: Mapping[str, str] = field(default_factory=inherited_environment)
    settings: Mapping[str, str] = field(default_factory=dict)

    def using(self, **variables: str | Path) -> "Git":
        return replace(self, environment={**self.environment, **{k: str(v) for k, v in variables.items()}})

    def at(self, work_tree: Path) -> "Git":
        return replace(self.using(GIT_WORK_TREE=work_tree), folder=work_tree)

    def configured(self, settings: Mapping[str, str]) -> "Git":
        return replace(self, settings={**self.settings, **settings})

    def start(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        settings = [part for item in {**_ALWAYS, **self.settings}.items() for part in ("-c", "=".join(item))]
        return subprocess.Popen(
            [_program(), *settings, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    @contextmanager
    def started(self, *arguments: str | Path) -> Iterator[subprocess.Popen[bytes]]:
        with self.start(*arguments) as process, stoppable(process):
            yield process

    def attempt(self, *arguments: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """For commands whose exit code is an answer."""
        try:
            with self.started(*arguments) as process:
                output, errors = _exchange(process, stdin)
        except (subprocess.TimeoutExpired, OSError) as error:
            raise GitFailed(f"git {arguments[0]}: {error}") from error
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def run(self, *arguments: str | Path, stdin: bytes = b"", accept: tuple[int, ...] = (0,)) -> bytes:
        result = self.attempt(*arguments, stdin=stdin)
        if result.returncode not in accept:
            raise GitFailed(f"git {arguments[0]}: {complaint(result.stderr)}")
        return result.stdout

    def text(self, *arguments: str | Path, stdin: bytes = b"", accept: tuple[int, ...] = (0,)) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, accept=accept)).removesuffix("\n")

    def records(
        self, *arguments: str | Path, stdin: bytes = b"", accept: tuple[int, ...] = (0,)
    ) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.text(*arguments, stdin=stdin, accept=accept).split("\0")[:-1]

    def contents(self, ids: bytes) -> list[bytes]:
        """Of the objects whose ids these lines hold."""
        output, position, contents = self.run("cat-file", "--batch", stdin=ids), 0, []
        while position < len(output):
            start = output.index(b"\n", position) + 1
            header = output[position:start].split()
            if len(header) != 3:
                raise GitFailed(f"object {header[0].decode()} is missing from the repository")
            position = start + int(header[2]) + 1
            contents.append(output[start : position - 1])
        return contents


def _signal(process: subprocess.Popen[bytes], number: signal.Signals) -> None:
    """To its helpers too, such as ssh. Until it is reaped, its id names no other group."""
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)


def _exchange(process: subprocess.Popen[bytes], stdin: bytes) -> tuple[bytes, bytes]:
    # With a time-out `communicate` polls for the exit, and its first sleep is a third of a short command.
    wait = process.wait
    process.wait = lambda timeout=None: wait()  # type: ignore[method-assign]
    return process.communicate(stdin, timeout=limits.PREPARATION_SECONDS)


def complaint(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").splitlines()
    return " ".join(line.strip() for line in lines if line.strip() and not line.startswith("hint:"))


def terminated(records: Iterable[str]) -> bytes:
    """The input of a command that was given `-z`."""
    return os.fsencode("".join(f"{record}\0" for record in records))


def quoted(path: str) -> str:
    """Any path as a C string, which Git reads wherever a line holds a path."""
    plain = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
    return f'"{plain.decode()}"'


def lay_out(git_dir: Path, object_format: str, head: str, config: str = "") -> None:
    """The least that Git takes for a git dir, once it is told where the objects are."""
    for folder in ("", "refs", "info"):
        (git_dir / folder).mkdir(parents=True, exist_ok=True)
    version = "0" if object_format == "sha1" else f"1\n[extensions]\n\tobjectformat = {object_format}"
    (git_dir / "config").write_text(f"[core]\n\trepositoryformatversion = {version}\n{config}")
    (git_dir / "HEAD").write_text(f"{head}\n")
