"""A node's jobs, performed directly on real repositories, with synthetic work."""

from itertools import count
from uuid import uuid4

import pytest
import tomlkit

from bridge.home import BridgeHome
from bridge.jobs import perform
from bridge.supervision.stop import Stop
from tests.bridge.node.assignments import contract
from tests.bridge.repository.workspaces import Workspace, sh
from tests.harness.repositories import Repository
from workflow.protocol.contract import Criterion
from workflow.protocol.jobs import Announce, Job, Merge, Parent, Pin

PLACE = {"project": "default", "workspace": "shop"}


class Node:
    def __init__(self, folder):
        self.folder, self.home = folder, BridgeHome(folder / "home")
        self.home.create()
        self.user = Repository(folder / "user")
        self.allow(path=str(self.user.path))
        self._tasks = count(1)
        self.stop = Stop()

    def allow(self, hooks=None, **workspace):
        workspace = workspace if "url" in workspace else {"path": str(self.user.path)} | workspace
        policy = {"workspaces": {"shop": {"runtimes": ["claude"], **workspace}}, "hooks": hooks or {}}
        self.home.policy_file.write_text(tomlkit.dumps(policy))
        self.shop = Workspace(workspace.get("url", self.user.path), self.home.workspace("shop"))

    def sh(self, script):
        return sh(script, self.user.path)

    def remote(self, name="origin"):
        self.sh(f"git clone -q --bare . ../{name}.git; git remote add {name} ../{name}.git")
        return self.folder / f"{name}.git"

    def perform(self, spec, task=1):
        return perform(Job(id=uuid4(), task=task, spec=spec), self.home, self.stop)

    def pin(self, base=None, after=(), held_out=None):
        parents = [Parent(task=each.contract.task, commit=each.commit) for each in after]
        agents = {"worker": contract().worker, "verifier": None, "handover": None}
        return self.perform(Pin(base=base, parents=parents, held_out=held_out or {}, **PLACE, **agents))

    def accepted(self, script, check="true", after=()):
        """The merge job of a task whose agent ran `script`."""
        task, pinned = next(self._tasks), self.pin(after=after)
        self.shop.base = pinned.base
        commit = self.shop.work(script, task=task).commit
        criteria = [Criterion(id="check", kind="command", description="", command=check)]
        terms = contract(task=task, base=pinned.base, policy=pinned.policy, criteria=criteria)
        branch = self.shop.bridge.branches.move(task, f"heyaira/{task}", commit)
        words = {"title": "Add", "message": f"Add é\n\nHeyAira-Receipt: sha256:{task}\n", "body": "| table |"}
        how = {"handover": None, "into": None, "squash": False, "pull_request": False}
        return Merge(contract=terms, commit=commit, branch=branch, **words, **how)

    def merge(self, spec, **changes):
        return self.perform(spec.model_copy(update=changes), spec.contract.task)

    def announcement(self, work, **changes):
        facts = {"phase": "done", "candidate": work.commit, "branch": work.branch, "attempts": []}
        news = {"announcement": uuid4(), "receipt": {"payload": "e30="}, "payload": {"id": "$(news)"}}
        return Announce(**PLACE | facts | news | changes)


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)
