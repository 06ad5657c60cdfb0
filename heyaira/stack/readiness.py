"""Waiting until a stack that is starting can take a task, or saying why it cannot."""

import re
import time
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

from heyaira.home import Home
from heyaira.stack.command import last_words
from heyaira.stack.errors import StackError
from heyaira.stack.launch import Launch
from heyaira.stack.pids import GLANCE_SECONDS, PROCESSES, SUPERVISOR, PidFile, running
from heyaira.stack.ports import LOOPBACK
from workflow.protocol import limits

# One death may be bad luck, such as a database that came a moment late.
_STARTS_OF_A_FAILING_PROCESS = 3


def await_ready(launch: Launch) -> None:
    home = launch.home
    deadline = time.monotonic() + limits.STACK_START_SECONDS
    seen: dict[str, set[str]] = {}
    while missing := first_missing(launch):
        if not PidFile(home, SUPERVISOR).pid():
            raise StackError(failure_of(home, SUPERVISOR))
        for name in PROCESSES:
            if last := PidFile(home, name).last():
                seen.setdefault(name, set()).add(last)
            if len(seen.get(name, ())) > _STARTS_OF_A_FAILING_PROCESS:
                raise StackError(failure_of(home, name))
        if time.monotonic() > deadline:
            raise StackError(failure_of(home, missing))
        time.sleep(2 * GLANCE_SECONDS)


def first_missing(launch: Launch) -> str | None:
    pids = running(launch.home)
    for name, server in launch.embedded.items():
        if not ((pid := pids[name]) and server.is_ready(pid)):
            return name
    for name in ("worker", "bridge"):
        if not (pids[name] and launch.ready_file(name).exists()):
            return name
    return None if is_healthy(launch.settings.port) else "web"


def is_healthy(port: int) -> bool:
    return _status(port, "/healthz", {}) == HTTPStatus.OK


def require_owner(port: int, token: str) -> None:
    if _status(port, "/api/v1/receipt-key", {"Authorization": f"Bearer {token}"}) == HTTPStatus.UNAUTHORIZED:
        raise StackError("The server refuses its owner's token.")


def _status(port: int, path: str, headers: dict[str, str]) -> int | None:
    connection = HTTPConnection(LOOPBACK, port, timeout=5)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()


def failure_of(home: Home, name: str) -> str:
    log = home.log(name)
    output = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    runs = re.split(r"^supervisor: .*$", output, flags=re.MULTILINE)
    cause = next((words for run in reversed(runs) if (words := last_words(run))), "it gave no reason")
    return f"The stack's {name} did not start: {cause.removeprefix('heyaira: ')} (log: {log})"
