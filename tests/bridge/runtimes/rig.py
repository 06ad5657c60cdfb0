"""One attempt's surroundings, without a server: a checkout, the real sandbox, a log and a user's home."""

import subprocess
from functools import cache
from uuid import uuid4

from bridge.policy.schema import Account, Runtime
from bridge.prompts import Review
from bridge.runtimes import AgentSettings, prepare_agent
from bridge.sandbox.confinement import Confinement
from bridge.sandbox.environment import allowed_environment
from bridge.sandbox.probe import find_sandbox
from bridge.supervision.log import AttemptLog
from bridge.supervision.masking import Secrets
from bridge.supervision.stop import Stop
from tests.agent_clis import write_files
from workflow.protocol.contract import Contract, Criterion
from workflow.protocol.node import Assignment

DIGEST = "sha256:" + "0" * 64
GOAL = Criterion(id="goal", kind="review", description="The goal is met.")
TESTS = Criterion(id="tests", kind="command", description="The tests pass.", command="sh test.sh")
VERDICT = {
    "results": [
        {
            "criterion": "goal",
            "result": "pass",
            "feedback": "",
            "evidence": [{"path": "add.sh", "lines": [1, 1]}],
        }
    ]
}
sandbox = cache(find_sandbox)


def assignment(purpose="work", runtime="mine", profile=None, briefing=None, summary="", **terms):
    snapshot = {"name": runtime, "version": 1, "runtime": runtime, **(profile or {})}
    contract = {
        "task": 1,
        "task_version": 1,
        "revision": 1,
        "project": "default",
        "node": "local",
        "goal": "Make add.sh add.",
        "documents": [],
        "criteria": [TESTS, GOAL],
        "limits": {},
        "workspace": "shop",
        "workdir": ".",
        "base": "b" * 40,
        "branch": "heyaira/1",
        "policy": DIGEST,
        "worker": snapshot,
        "verifier": snapshot,
        "guarded": [],
        "protected": [],
        "result_files": [],
    }
    return Assignment(
        attempt=uuid4(),
        fence=1,
        purpose=purpose,
        number=1,
        lease_seconds=300,
        title="Add",
        contract=Contract(**contract | terms),
        contract_digest=DIGEST,
        briefing=briefing or {},
        candidate={"commit": "c" * 40, "attempt": uuid4(), "summary": summary}
        if purpose == "verify"
        else None,
    )


class Rig:
    def __init__(self, folder):
        self.home, self.state = folder / "user", folder / "user/.local/share/heyaira"
        self.checkout = self.state / "checkout"
        write_files(self.checkout, {"add.sh": "echo $(($1 - $2))\n"})
        subprocess.run(["git", "init", "-q", self.checkout], check=True)
        self.environ = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        self.allowed = []
        self.base, self.secrets = {}, Secrets()
        self.account, self.servers, self.sandbox = Account(), {}, sandbox()
        self.stop, self.events, self.sessions = Stop(), [], []

    @property
    def log(self):
        return "".join(event.text for event in self.events)

    def agent(self, purpose="work", runtime="mine", command=None, **terms):
        confinement = Confinement(
            sandbox=self.sandbox,
            home=self.state,
            checkout=self.checkout,
            scratch=self.state / "attempt/scratch",
            caches=self.state / "caches",
            purpose=purpose,
            environment=allowed_environment(self.environ, self.allowed),
            stop=self.stop,
            log=AttemptLog(self.state / "logs", self.events.append, self.secrets),
        )
        settings = AgentSettings(Runtime(command=command), self.account, self.servers, self.environ)
        return prepare_agent(assignment(purpose, runtime, **terms), settings, confinement, self._read_base)

    def work(self, runtime="mine", **terms):
        return self.agent("work", runtime, **terms).work(self.sessions.append)

    def verify(self, runtime="mine", **terms):
        return self.agent("verify", runtime, **terms).verify(Review([GOAL]), self.sessions.append)

    def _read_base(self, path):
        return {name: text.encode() for name, text in self.base.items() if f"{name}/".startswith(f"{path}/")}
