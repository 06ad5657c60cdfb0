"""One checkout's confinement, through which setup, checks and agents all run."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from bridge.errors import Blocked
from bridge.sandbox import toolchains
from bridge.sandbox.caches import PackageCache
from bridge.sandbox.environment import named_by_policy, surroundings
from bridge.sandbox.given import credentials_in_environment, secrets_in_file
from bridge.sandbox.indexes import index_settings, link_cargo_settings
from bridge.sandbox.installed import Installed
from bridge.sandbox.naming import named_by
from bridge.sandbox.probe import Sandbox
from bridge.sandbox.rules import Right, Rule, in_order, right_in
from bridge.sandbox.user_tree import PYTHON_HOOK, UserTree
from bridge.sandbox.view import View
from bridge.supervision.keeper import Command
from bridge.supervision.log import AttemptLog, Stream
from bridge.supervision.process import Exit, Sink, supervise
from bridge.supervision.stop import Stop
from bridge.supervision.watch import Watch
from workflow.protocol import limits
from workflow.protocol.events import SandboxKind
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason


@dataclass(frozen=True)
class Access:
    """What one command gets beyond the usual. Rules nest: the deepest holds."""

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    inner_sandbox: bool = True
    """It may start a sandbox of its own, which for root takes a capability."""
    is_check: bool = False
    """The server sent it, so it gets less of what it names."""


_AS_A_CHECK = Access(inner_sandbox=False, is_check=True)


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
    variables: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        if self.sandbox.problem:
            advice = 'Mend that, or run without one: `--no-sandbox`, or sandbox = "none" in bridge.toml.'
            raise Blocked(Reason.POLICY_DENIED, f"No sandbox works here: {self.sandbox.problem}. {advice}")
        self.checkout, self.scratch = self.checkout.resolve(), self.scratch.resolve()
        self.scratch.mkdir(parents=True, exist_ok=True)
        in_files = (value for path in self.copied for value in secrets_in_file(path))
        in_variables = named_by_policy(self.environment).values()
        self.log.secrets.add([*in_files, *in_variables], credentials_in_environment(self.environment))
        self._private = Path(tempfile.mkdtemp(prefix="sandbox-", dir=self.scratch.parent))
        self._cache = PackageCache(self.sandbox, self.caches.resolve(), self._private)
        self._tree = UserTree(self.trees, self.checkout)
        self._inherited = {"PATH": os.defpath, "HOME": str(Path.home()), **self.environment}
        self._user_home = Path(self._inherited["HOME"])
        for name in self._inherited.keys() - {"PATH", "HOME"}:
            self._inherited[name] = self._tree.redirected(self._inherited[name])
        self._inherited["PATH"] = self._tree.search_path(self._inherited["PATH"])
        self._inherited["PATH"] += toolchains.uv_pythons(self._user_home, self._inherited)
        uses_pnpm = any((folder / "pnpm-lock.yaml").exists() for folder in self._project_folders)
        self.variables = {
            **surroundings(self.scratch, seatbelt=self.sandbox.kind is SandboxKind.SEATBELT),
            **self._inherited,
            **self._cache.variables(uses_pnpm),
            **self._tree.python_variables(self._inherited.get("PYTHONPATH", "")),
        }

    @property
    def cwd(self) -> Path:
        return self.checkout / self.workdir

    def which(self, program: str) -> Path | None:
        """Where a confined command would find `program`."""
        found = shutil.which(self.cwd / program if "/" in program else program, path=self.variables["PATH"])
        return Path(found) if found else None

    def hidden_from(self, check: str) -> list[Path]:
        """Those of the programs that `check` runs by their absolute paths which it would not find."""
        if not (self._is_sandboxed and (programs := self._programs_of(check))):
            return []
        rights = {
            rule.path: rule.right for rule in in_order(self._rules(["/bin/sh", "-c", check], _AS_A_CHECK))
        }
        shown = (Right.READ, Right.WRITE)
        return sorted(path for path in programs if right_in(rights, path.resolve()) not in shown)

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
        command = Command(argv, self.cwd, {**self.variables, **(env or {})}, self.home, stdin)
        # Twice, because a hidden folder that vanishes while the sandbox is built stops it from starting.
        for _ in range(2):
            rules = self._rules(argv, access) if self._is_sandboxed else []
            confined = self.sandbox.confine(command, rules, access.inner_sandbox)
            ended = supervise(confined, watch, self.stop, stdout, stderr, on_start)
            if ended.started or ended.failure or not self._is_sandboxed:
                break
        return ended

    def shell(self, command: str, stream: str, seconds: float, env: Mapping[str, str] | None = None) -> Ran:
        """Run a check into the log's `stream`. Raises `Blocked` on a stop."""
        return self._logged(command, stream, seconds, env, _AS_A_CHECK)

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

    def _rules(self, argv: Sequence[str], access: Access) -> list[Rule]:
        hidden = [self.home, *self.hidden, *self.trees]
        view = View(self._user_home, hidden, writable=[self.checkout, self.scratch])
        rules = [
            *view.rules,
            *self._cache.rules,
            *self._index_settings,
            *view.for_environment(self._inherited),
        ]
        named = named_by(argv, self._user_home.resolve())
        rules += view.for_check(named, self._owners_programs) if access.is_check else view.for_command(named)
        rules += view.for_programs(access.read)
        readable = (
            PYTHON_HOOK,
            *self.readable,
            *self._tree.tools(self._inherited["PATH"], named.programs, scripts=not access.is_check),
        )
        rules += [Rule(path.resolve(), Right.READ) for path in readable]
        rules += [Rule(path, Right.WRITE) for path in (self.checkout, self.scratch)]
        asked = {Right.READ: access.read, Right.WRITE: access.write}
        return rules + [
            Rule(p.resolve(), right) for right in asked for p in asked[right] if self._is_honest(p)
        ]

    @cached_property
    def _owners_programs(self) -> set[Path]:
        return {program for check in self.owners_checks for program in self._programs_of(check)}

    def _programs_of(self, command: str) -> set[Path]:
        return named_by(["/bin/sh", "-c", command], self._user_home.resolve()).programs

    @cached_property
    def _index_settings(self) -> list[Rule]:
        return list(index_settings(self._user_home.resolve(), self._private))

    def _is_honest(self, path: Path) -> bool:
        """A link that an earlier command left in its own folders must not carry a rule out of them."""
        with suppress(RuntimeError):  # A loop of links.
            own = (self.checkout, self.scratch)
            return all(path.resolve().is_relative_to(folder) for folder in own if path.is_relative_to(folder))
        return False
