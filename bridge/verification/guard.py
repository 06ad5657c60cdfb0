"""Which of a candidate's changes are edits to the checks, and the trees that tell code and checks apart."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pathspec import GitIgnoreSpec

from bridge.shell import path_from
from bridge.verification.inline_tests import drops_tested_module, with_tests_of
from bridge.verification.manifests import LOCK_FILES, blend, is_manifest
from bridge.verification.reach import Reach, Read, reach_of
from bridge.verification.shadows import RUNNERS, imports, taken_name
from bridge.verification.suspects import language_of, steers_runner, suspicious
from workflow.protocol.contract import Contract, CriterionKind

_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")


@lru_cache(maxsize=32)
def patterns(lines: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(lines)


@lru_cache(maxsize=1024)
def _first_match(lines: tuple[str, ...], *names: str) -> bool | None:
    """Several rules ask of each path, in the freeze and again in verification."""
    matches = (patterns(lines).check_file(name).include for name in names)
    return next((match for match in matches if match is not None), None)


@dataclass(frozen=True)
class Swap:
    """How to turn one commit into another: paths taken whole from the other side, and paths rewritten."""

    whole: list[str]
    blended: dict[str, bytes]

    def __bool__(self) -> bool:
        return bool(self.whole or self.blended)


@dataclass(frozen=True)
class Change:
    """A candidate against its base."""

    contract: Contract
    setup: str | None
    commit: str
    paths: list[str]
    """Added, changed and deleted; a move counts under both names."""
    links: frozenset[str]
    """Those of `paths` that are symlinks or submodules, and so can stand for a folder or for any file."""
    base: Read
    candidate: Read
    base_paths: Callable[[], list[str]]

    @cached_property
    def reach(self) -> list[Reach]:
        commands = self.contract.criteria_of(CriterionKind.COMMAND)
        reached = [reach_of(each.command or "", self.contract.workdir, self.base) for each in commands]
        return [*reached, reach_of(self.setup or "", ".", self.base)]

    @cached_property
    def protected(self) -> list[str]:
        spec = patterns(tuple(self.contract.protected))
        return [path for path in self.paths if any(map(spec.match_file, self._names(path)))]

    @cached_property
    def guarded(self) -> list[str]:
        return [path for path in self.paths if self.is_check(path) or self._becomes_a_check(path)]

    @cached_property
    def suspects(self) -> list[str]:
        """Changed code that could end a test run early or hide its failure."""
        undone = set(self.checks_as_at_base.whole)
        return [path for path in self.paths if path not in undone and self._is_suspicious(path)]

    @cached_property
    def checks_as_at_base(self) -> Swap:
        """From the candidate to its code with the base's checks."""
        return self._swap(code=self.candidate, checks=self.base)

    @cached_property
    def checks_of_candidate(self) -> Swap:
        """From the base to its code with the candidate's checks."""
        return self._swap(code=self.base, checks=self.candidate)

    def is_check(self, path: str) -> bool:
        """By its name or because a command runs it. A task can exempt any path with `!path`."""
        by_name = self._by_name(path)
        if by_name is not None or not self.contract.guarded:
            return bool(by_name)
        return any(path in reach.scripts for reach in self.reach)

    def _by_name(self, path: str) -> bool | None:
        # Where file names ignore case, `Conftest.py` is loaded as well.
        return _first_match(tuple(self.contract.guarded), *dict.fromkeys([*self._names(path), path.lower()]))

    def _is_suspicious(self, path: str) -> bool:
        return bool(language_of(path)) if path in self.links else suspicious(path, self.base, self.candidate)

    def _names(self, path: str) -> list[str]:
        return [path, f"{path}/_"] if path in self.links else [path]

    def _becomes_a_check(self, path: str) -> bool:
        if not self.contract.guarded or self._by_name(path) is False:
            return False
        if self._acts_as_a_check(path):
            return True
        if not (path.endswith(".rs") or (path.endswith(".py") and self._has_doctests(path))):
            return False
        code, checks = self.candidate(path) or b"", self.base(path)
        return checks is not None and with_tests_of(path, code=code, checks=checks) != code

    def _acts_as_a_check(self, path: str) -> bool:
        if any(path in reach.make_targets for reach in self.reach):
            return self.base(path) is None
        if path.endswith(".rs"):
            return drops_tested_module(path, self.base, self.candidate, self.paths)
        return steers_runner(path, self.base, self.candidate) or self._shadows(path)

    @cached_property
    def _commands(self) -> str:
        return "\n".join(criterion.command or "" for criterion in self.contract.criteria)

    def _has_doctests(self, path: str) -> bool:
        if b">>> " not in (self.base(path) or b""):
            return False
        settings = (
            path_from(folder, name) for folder in (".", self.contract.workdir) for name in _PYTEST_SETTINGS
        )
        files = [*settings, *(script for reach in self.reach for script in reach.scripts)]
        return "doctest" in self._commands or any(b"doctest" in (self.base(file) or b"") for file in files)

    def _shadows(self, path: str) -> bool:
        """A new top-level Python module that would be loaded in place of a runner or the standard library."""
        scripts = (script for reach in self.reach for script in reach.scripts)
        as_file = f"{path}.py" if path in self.links and not path.endswith(".py") else path
        module = taken_name(as_file, self.contract.workdir, self._commands, scripts)
        if not module or self.base(path) is not None:
            return False
        if re.search(rf"\b{re.escape(path)}\b", f"{self.contract.goal} {self._commands}"):
            return False
        if module in RUNNERS or path.endswith(".so") or self._is_suspicious(path):
            return True
        tests = (each for each in self.base_paths() if each.endswith(".py") and self.is_check(each))
        return any(imports(self.base(test) or b"", module) for test in tests)

    def _swap(self, code: Read, checks: Read) -> Swap:
        swap = Swap([], {})
        for path in self.guarded:
            if self._follows_the_code(path):
                continue
            ours, blended = code(path) if self._is_mixed(path) else None, None
            if ours is not None and is_manifest(path):
                blended = blend(path, code=ours, checks=checks(path))
            elif ours is not None:
                blended = with_tests_of(path, code=ours, checks=checks(path) or b"")
            if blended is None:
                swap.whole.append(path)
            elif blended != ours:
                swap.blended[path] = blended
        return swap

    def _is_mixed(self, path: str) -> bool:
        """Whether the file holds code as well as checks. Inside a folder of tests it is all checks."""
        if is_manifest(path):
            return not self._by_name(posixpath.join(posixpath.dirname(path), "_"))
        return not (self.is_check(path) or self._acts_as_a_check(path))

    def _follows_the_code(self, path: str) -> bool:
        """A lock file beside a changed manifest, or the go.mod of a folder that is new altogether."""
        folder, name = posixpath.split(path)
        if name == "go.mod" and self._is_mixed(path) and self.base(path) is None:
            return not any(
                each.startswith(folder and f"{folder}/") and each.endswith(".go")
                for each in self.base_paths()
            )
        manifests = [manifest for manifest, locks in LOCK_FILES.items() if name in locks]
        return any(posixpath.basename(each) in manifests for each in self.paths) if manifests else False
