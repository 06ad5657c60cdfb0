"""The node under test: enrolled like any other, with a home of its own."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tests.harness.stack import Stack
from tests.harness.waiting import until

POLICY = """\
slots = {slots}

[runtimes.scripted]
command = "{command}"

[workspaces.confined]
path = "{path}"
runtimes = ["scripted"]

# With no sandbox, processes can outlive their Bridge.
[workspaces.unconfined]
path = "{path}"
runtimes = ["scripted"]
sandbox = "none"
"""


class Node:
    def __init__(self, stack: Stack, name: str, url: str, policy: str, without: Sequence[str]) -> None:
        self.home = stack.folder / name
        self._ready = self.home / "ready"
        self._env = stack.env | {"HEYAIRA_HOME": str(self.home), "HEYAIRA_READY_FILE": str(self._ready)}
        self._command = [sys.executable, "-m", "perf.faults.guards", *without]
        stack.cli("bridge", "enroll", url, stack.post("nodes", name=name)["code"], env=self._env)
        (self.home / "bridge.toml").write_text(policy)

    def start(self) -> None:
        self._ready.unlink(missing_ok=True)
        with (self.home / "bridge.log").open("ab") as log:
            top = Path(__file__).parents[2]
            self.process = subprocess.Popen(self._command, cwd=top, env=self._env, stdout=log, stderr=log)

    def await_ready(self) -> None:
        until(self._ready.exists, "the Bridge to report")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()
