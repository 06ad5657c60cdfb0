"""One checkout's confinement, through which setup, checks and agents all run."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bridge.errors import Blocked
from bridge.sandbox import toolchains
from bridge.sandbox.caches import PackageCache
from bridge.sandbox.environment import surroundings
from bridge.sandbox.exposure import AS_A_CHECK, Access, Exposure
from bridge.sandbox.given import secrets_in
from bridge.sandbox.indexes import link_cargo_settings
from bridge.sandbox.installed import Installed
from bridge.sandbox.probe import Sandbox
from bridge.sandbox.user_tree import UserTree
from bridge.supervision.keeper import Command
from bridge.supervision.log import AttemptLog, Stream
from bridge.supervision.process import Exit, Sink, supervise
from bridge.supervision.stop import Stop
from bridge.supervision.watch import Watch
from workflow.protocol import limits
from workflow.protocol.events import Failure, SandboxKind
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason

_NOT_STARTED = Failure(reason=Reason.PREPARATION_FAILED, detail="It could not be started in its sandbox.")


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
    """Made here. The caller removes its parent folder, which gets files of the sandbox's own as well."""
    caches: Path
    """The workspace's own folder of package caches."""
    purpose: Purpose
    environment: Mapping[str, str]
    """From `allowed_environment`."""
    stop: Stop
    log: AttemptLog
    workdir: str = "."
    trees: Sequence[Path] = ()
    """The user's own work trees: hidden, and whatever points into one is pointed at the checkout."""
    hidden: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    """Shown even inside a hidden folder, such as the objects that the checkout borrows."""
    copied: Sequence[Path] = ()
    """Files that policy copied in; the values in them are masked."""
    owners_checks: Sequence[str] = ()
    """Commands typed on this machine. A check may run their programs, although a home folder holds them."""
    setup_command: str = ""
    """What it installs may link to the programs that it runs, as a virtual environment does to its Python."""
    variables: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        if self.sandbox.problem:
            advice = 'Mend that, or run without one: `--no-sandbox`, or sandbox = "none" in bridge.toml.'
            raise Blocked(Reason.POLICY_DENIED, f"No sandbox works here: {self.sandbox.problem}. {advice}")
        self.checkout, self.scratch = self.checkout.resolve(), self.scratch.resolve()
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.log.secrets.add(*secrets_in(self.copied, self.environment))
        private = Path(tempfile.mkdtemp(prefix="sandbox-", dir=self.scratch.parent))
        self._cache = PackageCache(self.sandbox, self.caches.resolve(), private)
        tree = UserTree(self.trees, self.checkout)
        inherited = {"PATH": os.defpath, "HOME": str(Path.home()), **self.environment}
        self._user_home = Path(inherited["HOME"])
        for name in inherited.keys() - {"PATH", "HOME"}:
            inherited[name] = tree.redirected(inherited[name])
        inherited["PATH"] = tree.search_path(inherited["PATH"])
        inherited["PATH"] += toolchains.uv_pythons(self._user_home, inherited)
        uses_pnpm = any((folder / "pnpm-lock.yaml").exists() for folder in self._project_folders)
        self.variables = {
            **surroundings(self.scratch, seatbelt=self.sandbox.kind is SandboxKind.SEATBELT),
            **inherited,
            **self._cache.variables(uses_pnpm),
            **tree.python_variables(inherited.get("PYTHONPATH", "")),
        }
        own, hidden = [self.checkout, self.scratch], [self.home, *self.hidden, *self.trees]
        self._exposure = Exposure(
            inherited,
            own,
            hidden,
            self.readable,
            tree,
            self._cache,
            private,
            self.owners_checks,
            self.setup_command,
        )

    @property
    def cwd(self) -> Path:
        return self.checkout / self.workdir

    @property
    def start(self) -> Path:
        """Where agents and setup start: earlier work may have removed the workdir."""
        return self.cwd if self.cwd.is_dir() else self.checkout

    def which(self, program: str) -> Path | None:
        """Where a confined command would find `program`."""
        found = shutil.which(self.cwd / program if "/" in program else program, path=self.variables["PATH"])
        return Path(found) if found else None

    def hidden_from(self, check: str) -> list[Path]:
        """Those of the programs that `check` runs by their absolute paths which it would not find."""
        return self._exposure.hidden_from(check) if self._is_sandboxed else []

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
        if not self._cache.rules:
            self._choose_cache(keep=self.purpose is Purpose.WORK)
        folder = self.cwd if access.is_check else self.start
        command = Command(argv, folder, {**self.variables, **(env or {})}, self.home, stdin)
        # Twice, because a hidden folder that vanishes while the sandbox is built stops it from starting.
        for _ in range(2):
            rules = self._exposure.rules(argv, access) if self._is_sandboxed else []
            confined = self.sandbox.confine(command, rules, access.inner_sandbox)
            ended = supervise(confined, watch, self.stop, stdout, stderr, on_start)
            if ended.started or ended.failure or not self._is_sandboxed:
                break
        return ended if ended.started or ended.failure else replace(ended, failure=_NOT_STARTED)

    def shell(self, command: str, stream: str, seconds: float, env: Mapping[str, str] | None = None) -> Ran:
        """Run a check into the log's `stream`. Raises `Blocked` on a stop."""
        return self._logged(command, stream, seconds, env, AS_A_CHECK)

    def setup(self, command: str, *, at_base: bool, seconds: float = limits.PREPARATION_SECONDS) -> Ran:
        """Run the workspace's setup at the checkout's root. `at_base`: it holds the base commit alone."""
        warms = at_base and self.purpose is Purpose.WORK and self._is_sandboxed
        if warms:
            self._cache.use_verify()
            link_cargo_settings(self._user_home, self._cache.folder)
        installed = Installed(self._project_folders)
        script = f"cd {shlex.quote(str(self.checkout))} || exit\n{command}"
        ran = self._logged(script, "setup", seconds, None, Access(inner_sandbox=False))
        self.variables["PATH"] = os.pathsep.join([*installed.adopt(), self.variables["PATH"]])
        if warms:  # What setup installed may point into that cache.
            self._choose_cache(keep=False)
        return ran

    def _logged(
        self, command: str, stream: str, seconds: float, env: Mapping[str, str] | None, access: Access
    ) -> Ran:
        with self.log.stream(stream) as output:
            ended = self.run(["/bin/sh", "-c", command], Watch(seconds), output.write, env=env, access=access)
        self.stop.raise_if_requested()
        return Ran(ended, output)

    @property
    def _is_sandboxed(self) -> bool:
        return self.sandbox.kind is not SandboxKind.NONE

    @property
    def _project_folders(self) -> list[Path]:
        return [self.checkout / folder for folder in (Path(self.workdir), *Path(self.workdir).parents)]

    def _choose_cache(self, keep: bool) -> None:
        if keep:
            self._cache.use_work()
        elif self._is_sandboxed:
            self._cache.use_layer()
        else:
            self._cache.use_verify()
        link_cargo_settings(self._user_home, self._cache.folder)
