"""A user's repository together with the Bridge's view of it."""

import os
import subprocess
from uuid import uuid4

from bridge.repository import freeze, open_repository
from bridge.repository.objects import changes_in
from bridge.sandbox.given import credentials_in_environment
from tests.harness.repositories import SAMPLE, Repository

ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def sh(script, folder, exits=0):
    result = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=ENVIRONMENT, capture_output=True, timeout=120
    )
    assert result.returncode == exits, result.stderr
    return os.fsdecode(result.stdout).strip()


class Workspace:
    def __init__(self, location, states):
        self.path = location
        self.bridge = open_repository(location, states)
        self.bridge.source.refresh()
        self.base = self.bridge.source.resolve(None)

    @classmethod
    def made_in(cls, folder, files=SAMPLE, then=None):
        user = Repository(folder / "user", files)
        if then:
            sh(then, user.path)
        return cls(user.path, folder / "state")

    def sh(self, script, exits=0):
        return sh(script, self.path, exits)

    def checkout(self, commit=None):
        return self.bridge.checkouts.make(uuid4().hex, commit or self.base, self.base)

    def work(self, script, *, start=None, copy=(), task=1, attempt=None, results=(), given=None):
        """A synthetic agent runs `script` in a fresh checkout, which is then frozen."""
        checkout = self.checkout(start)
        checkout.copy_in(copy)
        sh(script, checkout.path)
        credentials = credentials_in_environment(given or {})
        frozen = freeze(checkout, task, attempt or uuid4(), "Work", results, credentials)
        checkout.discard()
        self.notes = frozen.notes
        return frozen.work

    def changes(self, work):
        raw = self.bridge.objects.git.records("diff-tree", "-r", "-z", self.base, work.commit)
        changes = changes_in(raw)
        return {c.path: "deleted" if not c.new else "changed" if c.old else "added" for c in changes}

    def read(self, work, path):
        return self.bridge.objects.read(work.commit, path)
