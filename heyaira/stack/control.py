"""Starting and stopping a home's stack. Commands that do either take turns."""

import errno
import fcntl
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from bridge import programs
from heyaira.home import Home
from heyaira.stack.command import PYTHON, Command
from heyaira.stack.errors import StackError
from heyaira.stack.launch import Launch, Settings, given_settings
from heyaira.stack.pids import SUPERVISOR, PidFile, end_processes, running
from heyaira.stack.ports import LOOPBACK, free_port, is_free
from heyaira.stack.preparation import (
    Announce,
    prepare,
    read_record,
    refuse_enrolled,
    require_given_servers,
    schema_digest,
    stamp_file,
)
from heyaira.stack.readiness import await_ready, require_owner
from workflow.protocol import limits

DEFAULT_PORT = 8472


def current(home: Home) -> Settings | None:
    """The settings of the stack, if it runs."""
    return Settings.last(home) if PidFile(home, SUPERVISOR).pid() else None


def up(
    home: Home, *, port: int | None = None, public_url: str | None = None, announce: Announce = lambda _: None
) -> str:
    """Make sure that the stack is ready, and return its address. Cheap when it runs already."""
    given = given_settings(public_url)
    with turn(home):
        if settings := current(home):
            _refuse_other_settings(home, settings, port, given)
            if _becomes_ready(Launch(home, settings)):
                return settings.url
        refuse_enrolled(home)
        announce("Starting the embedded stack")
        try:
            return _start(home, port, given, announce)
        except BaseException:
            stop(home)
            raise


def down(home: Home) -> bool:
    """Stop the stack. False if nothing ran."""
    if not home.stack.exists():
        return False
    with turn(home):
        was_running = bool(current(home)) or any(running(home).values())
        stop(home)
    return was_running


def stop(home: Home) -> None:
    supervisor = PidFile(home, SUPERVISOR)
    supervisor.send(signal.SIGTERM)
    supervisor.send(signal.SIGCONT)
    if not supervisor.ends_within(4 * limits.STACK_STOP_SECONDS):
        supervisor.send(signal.SIGKILL)
    end_processes(home)  # Those of a supervisor that was killed.


@contextmanager
def turn(home: Home) -> Iterator[None]:
    for folder in (home.create().server, home.stack, home.log(SUPERVISOR).parent):
        folder.mkdir(mode=0o700, exist_ok=True)
    with (home.stack / "turn.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _becomes_ready(launch: Launch) -> bool:
    """False for a stack that was on its way down, after a `down` that was itself interrupted."""
    try:
        await_ready(launch)
    except StackError:
        if current(launch.home):
            raise
        return False
    return True


def _start(
    home: Home, port: int | None, given: dict[str, str], announce: Announce, *, again: bool = False
) -> str:
    stop(home)
    listener = _listen(home, port)
    launch = Launch(home, Settings.choose(home, listener.getsockname()[1], given))
    fresh = True
    try:
        with listener:
            require_given_servers(launch)
            for server in launch.embedded.values():
                server.create()
            fresh = prepare(launch, announce, force=again)
            launch.settings.save(home)
            _start_supervisor(home, listener.fileno())
        await_ready(launch)
        require_owner(launch.settings.port, read_record(home.client).get("token", ""))
    except StackError:
        stop(home)
        # Starting over mends two things: local credentials that were revoked since they were issued,
        # and a port that another program took after it was chosen.
        if again or (fresh and all(is_free(server.port) for server in launch.embedded.values())):
            raise
        return _start(home, port, given, announce, again=True)
    return launch.settings.url


def _start_supervisor(home: Home, listener: int) -> None:
    for file in [*home.stack.glob("*.ready"), *home.stack.glob("*.pid")]:
        file.unlink()
    argv = [*PYTHON, "heyaira.stack.supervisor", str(home.path), str(listener)]
    with home.log(SUPERVISOR).open("wb") as log:
        env = os.environ | {"HEYAIRA_PROGRAMS": str(programs.folder())}  # It may have been a relative path.
        command = Command(argv, home.stack, env, inherits=(listener,))
        PidFile(home, SUPERVISOR).start(command, log.fileno())


def _listen(home: Home, port: int | None) -> socket.socket:
    """A home keeps its port while it can, because MCP clients remember it."""
    last = Settings.last(home)
    while True:
        try:
            return socket.create_server(
                (LOOPBACK, port or free_port(last.port if last else None, DEFAULT_PORT))
            )
        except OSError as error:
            if port:
                cause = os.strerror(error.errno or 0).lower()
                raise StackError(f"Cannot listen on port {port}: {cause}. Choose another --port.") from None
            if error.errno != errno.EADDRINUSE:
                raise


def _refuse_other_settings(home: Home, settings: Settings, port: int | None, given: dict[str, str]) -> None:
    for name, wanted, actual in (
        ("port", port, settings.port),
        *((name, value, settings.given.get(name)) for name, value in given.items()),
        ("version of HeyAira", schema_digest(), read_record(stamp_file(home)).get("schema")),
    ):
        if wanted and wanted != actual:
            raise StackError(
                f"The stack runs at {settings.url} with another {name}. Run `heyaira down` first."
            )
