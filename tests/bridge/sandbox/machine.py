import itertools
import random
from pathlib import Path

import psutil

from bridge.sandbox.confinement import Confinement
from bridge.sandbox.environment import allowed_environment
from bridge.supervision.log import AttemptLog
from bridge.supervision.stop import Stop
from workflow.protocol.phases import Purpose


class Machine:
    """A user's home, a HeyAira home and a repository of their own, all made up."""

    def __init__(self, folder, sandbox):
        self.folder, self.sandbox = folder, sandbox
        self.user, self.home, self.repository = folder / "user", folder / "heyaira", folder / "shop"
        for path in (self.user, self.home, self.repository):
            path.mkdir()
        self.events = []
        self._numbers = itertools.count(1)

    def confine(self, files=None, *, shell=None, allowed=(), purpose=Purpose.WORK, **options):
        attempt = self.home / f"attempt-{next(self._numbers)}"
        write(attempt / "checkout", files or {})
        source = {"PATH": "/usr/bin:/bin", "HOME": str(self.user), **(shell or {})}
        return Confinement(
            sandbox=self.sandbox,
            home=self.home,
            checkout=attempt / "checkout",
            scratch=attempt / "scratch",
            caches=self.home / "caches",
            purpose=purpose,
            environment=allowed_environment(source, allowed),
            stop=Stop(),
            log=AttemptLog(attempt / "logs", self.events.append),
            trees=[self.repository / "linked", self.repository],
            **options,
        )

    @property
    def logged(self):
        return "".join(event.text for event in self.events)


class Sleep:
    """A `sleep` that can be told from every other on the machine."""

    def __init__(self):
        self.seconds = f"900.{random.SystemRandom().randrange(10**9)}"

    def __str__(self):
        return f"sleep {self.seconds}"

    def count(self):
        return sum(p.info["cmdline"] == ["sleep", self.seconds] for p in psutil.process_iter(["cmdline"]))


def write(folder, files):
    """A file that starts with #! is executable; a Path is a link to it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_text(content, newline="")
            path.chmod(0o755 if content.startswith("#!") else 0o644)


def output_of(confinement, command):
    return confinement.shell(command, "check:test", 120).output.excerpt()
