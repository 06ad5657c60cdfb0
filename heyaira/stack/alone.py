"""The embedded Postgres and Redis for a moment, while the stack is down: to migrate, back up or restore."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from heyaira.stack.errors import StackError
from heyaira.stack.launch import Launch
from heyaira.stack.pids import GLANCE_SECONDS, PidFile, end_processes
from heyaira.stack.readiness import failure_of


@contextmanager
def servers_alone(launch: Launch) -> Iterator[None]:
    processes = {}
    try:
        launch.postgres.pid_file.unlink(missing_ok=True)
        for name, server in launch.embedded.items():
            server.create()
            with launch.home.log(name).open("ab") as log:
                processes[name] = PidFile(launch.home, name).start(server.command(), log.fileno())
        for name, server in launch.embedded.items():
            while not server.is_ready(processes[name].pid):
                if processes[name].poll() is not None:
                    raise StackError(failure_of(launch.home, name))
                time.sleep(GLANCE_SECONDS)
        yield
    finally:
        end_processes(launch.home)
        for process in processes.values():
            process.wait()
