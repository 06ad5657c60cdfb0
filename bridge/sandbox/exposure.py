"""What each command in one checkout may see and write, as rules for the sandbox."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bridge.sandbox.caches import PackageCache
from bridge.sandbox.indexes import index_settings
from bridge.sandbox.naming import named_by
from bridge.sandbox.rules import Right, Rule, in_order, right_in
from bridge.sandbox.user_tree import PYTHON_HOOK, UserTree
from bridge.sandbox.view import View


@dataclass(frozen=True)
class Access:
    """What one command gets beyond the usual. Rules nest: the deepest holds."""

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    inner_sandbox: bool = True
    """It may start a sandbox of its own, which for root takes a capability."""
    is_check: bool = False
    """The server sent it, so it gets less of what it names."""


AS_A_CHECK = Access(inner_sandbox=False, is_check=True)


@dataclass(frozen=True)
class Exposure:
    environment: Mapping[str, str]
    writable: Sequence[Path]
    hidden: Sequence[Path]
    readable: Sequence[Path]
    tree: UserTree
    cache: PackageCache
    private: Path
    """For copies that are shown in the place of files."""
    owners_checks: Sequence[str]
    setup_command: str

    def rules(self, argv: Sequence[str], access: Access) -> list[Rule]:
        view = View(Path(self.environment["HOME"]), self.hidden, self.writable)
        rules = [
            *view.rules,
            *self.cache.rules,
            *self._index_settings,
            *view.for_environment(self.environment),
        ]
        named = named_by(argv, self._user_home)
        rules += view.for_check(named, self._owners_programs) if access.is_check else view.for_command(named)
        rules += view.for_programs([*access.read, *view.tools(self._programs_of(self.setup_command))])
        in_tree = self.tree.tools(self.environment["PATH"], named.programs, scripts=not access.is_check)
        rules += [Rule(path.resolve(), Right.READ) for path in (*self.readable, *in_tree)]
        rules.append(Rule(PYTHON_HOOK, Right.READ))
        rules += [Rule(path, Right.WRITE) for path in self.writable]
        for right, paths in ((Right.READ, access.read), (Right.WRITE, access.write)):
            rules += [Rule(path.resolve(), right) for path in paths if self._is_honest(path)]
        return rules

    def hidden_from(self, check: str) -> list[Path]:
        if not (programs := self._programs_of(check)):
            return []
        rights = {
            str(rule.path): rule.right for rule in in_order(self.rules(["sh", "-c", check], AS_A_CHECK))
        }
        shown = (Right.READ, Right.WRITE)
        return sorted(path for path in programs if right_in(rights, path.resolve()) not in shown)

    @cached_property
    def _user_home(self) -> Path:
        return Path(self.environment["HOME"]).resolve()

    @cached_property
    def _owners_programs(self) -> set[Path]:
        return {program for check in self.owners_checks for program in self._programs_of(check)}

    @cached_property
    def _index_settings(self) -> list[Rule]:
        return list(index_settings(self._user_home, self.private))

    def _programs_of(self, command: str) -> set[Path]:
        return named_by(["sh", "-c", command], self._user_home).programs

    def _is_honest(self, path: Path) -> bool:
        """A link that an earlier command left in its own folders must not carry a rule out of them."""
        with suppress(RuntimeError):  # A loop of links.
            return all(
                path.resolve().is_relative_to(own) for own in self.writable if path.is_relative_to(own)
            )
        return False
