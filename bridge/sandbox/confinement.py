"""One checkout's confinement, through which setup, checks and agents all run."""

import os
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bridge.errors import Blocked
from bridge.sandbox import view
from bridge.sandbox.caches import cache_variables
from bridge.sandbox.copied import secrets_in_file
from bridge.sandbox.environment import secrets_in
from bridge.sandbox.probe import Sandbox
from bridge.sandbox.rules import Right, Rule
from bridge.supervision.keeper import Command
from bridge.supervision.log import AttemptLog, Stream
from bridge.supervision.process import Exit, Sink, supervise
from bridge.supervision.stop import Stop
from bridge.supervision.watch import Watch
from workflow.protocol import limits
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason


@dataclass(frozen=True)
class Access:
    """What one command gets beyond the usual. Rules nest: the deepest holds."""

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    hide: Sequence[Path] = ()
    keychain: bool = False
    """macOS: the login keychain may be asked."""


@dataclass(frozen=True)
class Ran:
    exit: Exit
    output: Stream


@dataclass
class Confinement:
    sandbox: Sandbox
    home: Path
    """HeyAira's home: hidden, and the owner that `end_orphans` is given."""
    checkout: Path
    scratch: Path
    """Made here, removed by the caller."""
    caches: Path
    """The workspace's own folder of package caches."""
    purpose: Purpose
    environment: Mapping[str, str]
    """From `allowed_environment`."""
    stop: Stop
    log: AttemptLog
    workdir: str = "."
    repository: Path | None = None
    """The user's own tree: hidden, and whatever points into it is pointed at the checkout."""
    hidden: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    """Shown even inside a hidden folder, such as the objects that the checkout borrows."""
    copied: Sequence[Path] = ()
    """Files or folders that policy copied in; the values in them are masked."""
    throwaway_cache: bool = False
    """Nothing written to the package cache outlasts this checkout. Always so for verification."""
    variables: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        if self.sandbox.problem:
            advice = 'Mend that, or run without one: `--no-sandbox`, or sandbox = "none" in bridge.toml.'
            raise Blocked(Reason.POLICY_DENIED, f"No sandbox works here: {self.sandbox.problem}. {advice}")
        self.checkout, self.scratch = self.checkout.resolve(), self.scratch.resolve()
        self._cache = self.caches.resolve() / self.purpose
        for folder in (self.scratch, self._cache):
            folder.mkdir(parents=True, exist_ok=True)
        self.log.secrets.add(secrets_in(self.environment))
        self.log.secrets.add(value for path in self.copied for value in secrets_in_file(path))
        defaults = {"PATH": os.defpath, "HOME": str(Path.home()), **cache_variables(self._cache)}
        self.variables = {**defaults, **self.environment}

    @property
    def cwd(self) -> Path:
        return self.checkout / self.workdir

    def which(self, program: str) -> Path | None:
        """Where a confined command would find `program`."""
        found = shutil.which(self.cwd / program if "/" in program else program, path=self.variables["PATH"])
        return Path(found) if found else None

    def run(
        self,
        argv: Sequence[str],
        watch: Watch,
        stdout: Sink,
        stderr: Sink | None = None,
        *,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        access: Access | None = None,
        on_start: Callable[[], object] | None = None,
    ) -> Exit:
        """Run a program of the node's choosing, such as an agent. A stop is returned, not raised."""
        access = access or Access()
        variables = {**self.variables, **(env or {})}
        hidden = [self.home, *self.hidden, *access.hide, *filter(None, [self.repository])]
        rules = view.base_rules(Path(self.variables["HOME"]).resolve(), variables, hidden)
        named = [path for path in view.named(" ".join(argv)) if path.exists()]
        rules += [Rule(path.resolve(), Right.READ) for path in (*self.readable, *access.read, *named)]
        writable = (self.checkout, self.scratch, self._cache, *access.write)
        rules += [Rule(path.resolve(), Right.WRITE) for path in writable]
        command = Command(argv, self.cwd, variables, self.home, stdin)
        confined = self.sandbox.confine(command, rules, access.keychain)
        return supervise(confined, watch, self.stop, stdout, stderr, on_start)

    def shell(self, command: str, stream: str, seconds: float, env: Mapping[str, str] | None = None) -> Ran:
        """Run a check into the log's `stream`. Raises `Blocked` on a stop."""
        with self.log.stream(stream) as output:
            ended = self.run(["/bin/sh", "-c", command], Watch(seconds), output.write, env=env)
        self.stop.raise_if_requested()
        return Ran(ended, output)

    def setup(self, command: str, *, at_base: bool, seconds: float = limits.PREPARATION_SECONDS) -> Ran:
        """Run the workspace's setup. `at_base`: the checkout is the base commit, with no agent's work."""
        return self.shell(f"cd {shlex.quote(str(self.checkout))} || exit\n{command}", "setup", seconds)
