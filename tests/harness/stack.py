"""A real `heyaira up` in a temporary home."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path

import urllib3

from bridge import programs
from bridge.home import BridgeHome
from bridge.policy.allow import Allowance, runtime_for
from bridge.policy.handover import leave_handover
from heyaira.home import Home
from heyaira.stack.pids import PidFile
from heyaira.stack.readiness import is_healthy
from tests.harness.agents import CHECK, FIXES
from tests.harness.repositories import SAMPLE, Repository
from tests.harness.tasks import Task
from tests.harness.waiting import until

HEYAIRA = Path(sys.executable).with_name("heyaira")


class Stack:
    def __init__(self, folder, *, slots=4, lease_seconds=None, env=None, home="home"):
        self.folder = folder
        self.home = Home(folder / home).create()
        self.home.policy.write_text(f"slots = {slots}\n")
        (folder / "user").mkdir(exist_ok=True)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder / "user"),
            "HEYAIRA_HOME": str(self.home.path),
            "HEYAIRA_PROGRAMS": str(programs.folder()),
            # Cargo finds its toolchain by this, or else under HOME.
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            **{name: value for name, value in os.environ.items() if name.startswith("SSL_CERT_")},
            **({"HEYAIRA_LEASE_SECONDS": str(lease_seconds)} if lease_seconds else {}),
            **(env or {}),
        }
        self.http = urllib3.PoolManager(maxsize=8, timeout=120)
        self._numbers = count(1)

    # The command line

    def cli(self, *arguments, cwd=None, env=None, stdin="", exits=0):
        """Run `heyaira`. `exits=None` accepts any exit code. A traceback always fails the test."""
        with self.spawn(*arguments, cwd=cwd, env=env) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout=240)
            finally:
                process.kill()
        assert "Traceback" not in stderr, stderr
        assert exits in (None, process.returncode), f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def cli_json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def spawn(self, *arguments, cwd=None, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [HEYAIRA, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=cwd or self.folder, env=self.env | (env or {}), text=True, **pipes
        )

    def up(self, *arguments):
        self.cli("up", "--detach", *arguments)
        return self

    def down(self):
        self.cli("down")

    # REST, as the local owner

    @property
    def url(self):
        return json.loads(self.home.client.read_text())["url"]

    @property
    def token(self):
        return json.loads(self.home.client.read_text())["token"]

    def request(self, method, path, *, token=None, **options):
        """urllib3's response, whatever its status. Options: `json`, `fields`, `preload_content`..."""
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return self.http.request(method, f"{self.url}/api/v1/{path}", headers=headers, **options)

    def get(self, path, **query):
        return _document(self.request("GET", path, fields=query))

    def post(self, path, **body):
        return _document(self.request("POST", path, json=body))

    # Tasks

    def repository(self, files=SAMPLE):
        return Repository(self.folder / "repositories" / f"sample-{next(self._numbers)}", files)

    def run(self, agent=FIXES, check=CHECK, *, verifier=None, repository=None, after=(), policy=None, **task):
        """Allow the commands on the local node and dispatch; returns at once.

        `check` is a command, a list of them or None; `task` holds further fields of `CreateTask`;
        `policy` those of `Allowance`. The repository is a new sample, or that of the first parent.
        """
        from bridge import local

        parents = [after] if isinstance(after, Task) else list(after)
        repository = repository or (parents[0].repository if parents else self.repository())
        checks = [check] if isinstance(check, str) else check or []
        task["criteria"] = [*({"command": command} for command in checks), *task.get("criteria", ())]
        allowance = Allowance(repository.path, commands=list(filter(None, (agent, verifier))), **policy or {})
        with local.admitted(BridgeHome(self.home.path), allowance) as admitted:
            task["dispatch"] = {
                "node": "local",
                "workspace": admitted.name,
                "base": repository.git("rev-parse", "HEAD"),
                "worker": runtime_for(agent),
                "verifier": verifier and runtime_for(verifier),
                "after": [parent.id for parent in parents],
                "handover": self._at_home(admitted),
            } | task.get("dispatch", {})
            return Task(self, self.post("tasks", **{"goal": "Make add.sh add."} | task), repository)

    def _at_home(self, admitted):
        """This process's handover, with the stack's HOME: no task may meet the developer's logins."""
        home, handed = BridgeHome(self.home.path), admitted.handed
        (home.handovers / admitted.handover).unlink()
        own = {name: self.env[name] for name in ("HOME", "RUSTUP_HOME")}
        return leave_handover(home, replace(handed, environment={**handed.environment, **own}))

    def task(self, task_id, repository=None):
        return Task(self, self.get(f"tasks/{task_id}"), repository)

    # Processes: postgres, redis, web, worker, bridge. Break only those of a private stack.

    def pid(self, name):
        return PidFile(self.home, name).pid()

    def signal(self, name, number):
        os.kill(until(lambda: self.pid(name), f"{name} to run"), number)

    def kill(self, name):
        """SIGKILL, then wait until the supervisor's replacement runs and the server answers."""
        old = self.pid(name)
        os.kill(old, signal.SIGKILL)
        until(lambda: self.pid(name) not in (old, None), f"{name} to start again")
        until(lambda: is_healthy(urllib3.util.parse_url(self.url).port), "the server to answer")

    def logs(self, lines=30):
        files = sorted(self.home.log("web").parent.glob("*.log"))
        tails = {file.name: file.read_text(errors="replace").splitlines()[-lines:] for file in files}
        return "\n".join(f"{name}: {line}" for name, tail in tails.items() for line in tail)


def _document(response):
    assert response.status < 300, f"HTTP {response.status}: {response.data[:2000]}"
    return response.json()
