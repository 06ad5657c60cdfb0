"""An enrolled node with a real Bridge, in a home of its own."""

import subprocess

import tomlkit

from tests.harness.agents import CHECK
from tests.harness.stack import HEYAIRA
from tests.harness.tasks import Task
from tests.harness.waiting import until


class Node:
    def __init__(self, stack, name, agent, url=None):
        self.stack, self.name, self.repository = stack, name, stack.repository()
        self.home = stack.folder / name
        self.env = {"HEYAIRA_HOME": str(self.home), "HEYAIRA_READY_FILE": str(self.home / "ready")}
        stack.cli("bridge", "enroll", url or stack.url, stack.post("nodes", name=name)["code"], env=self.env)
        (self.home / "bridge.toml").write_text(tomlkit.dumps({"runtimes": {"mine": {"command": agent}}}))
        stack.cli("bridge", "allow", self.repository.path, "--runtime", "mine", env=self.env)

    def start(self, cleanup, *wrapper):
        (self.home / "ready").unlink(missing_ok=True)
        log = cleanup.enter_context((self.home / "log").open("a"))
        self.process = subprocess.Popen(
            [*wrapper, HEYAIRA, "bridge", "run"], env=self.stack.env | self.env, stderr=log
        )
        cleanup.callback(self.process.wait)
        cleanup.callback(self.process.terminate)
        until((self.home / "ready").exists, "the Bridge to report")

    def run(self):
        dispatch = {
            "node": self.name,
            "workspace": self.repository.path.name,
            "worker": "mine",
            "verifier": None,
        }
        created = self.stack.post("tasks", goal="Add.", criteria=[{"command": CHECK}], dispatch=dispatch)
        return Task(self.stack, created, self.repository)
