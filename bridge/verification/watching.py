"""The watched run: whether new code makes a command pass by ending its tests or hiding their failure.

Exit code 0 cannot tell, whatever the runner. So where new lines could do that, the commands run again with
witnesses in the tests. Only a command that passes although a witness objects is held against the candidate.
"""

import os
import posixpath
import re
import shutil
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from uuid import uuid4

from bridge.verification.guard import Change
from bridge.verification.reach import NAMED_AS_A_CHECK
from bridge.verification.reports import read_plainly
from bridge.verification.suspects import Language, could_hide_failure, language_of
from bridge.verification.trials import Run, Stage, Trials
from bridge.verification.witnesses.planting import in_command, in_suspect, in_test, sources_code
from workflow.protocol.contract import Criterion

WATCHED, PLANTED = "@watched", "@planted-failure"
_WITNESSES = Path(__file__).with_name("witnesses")
_TEST_FILE = re.compile(r"conftest\.py|tests?\w*\.py|\w+_test\.py|.*\.(?!py$)\w+")


def gamed_runs(trials: Trials, change: Change, commit: str) -> list[Run]:
    """Those of the commands, all of which pass on `commit`, that owe it to the candidate's suspects."""
    if not change.suspects:
        return []
    watch = _Watch(trials, change)
    if criteria := [each for each in trials.commands if watch.has_witness(commit, each)]:
        trials.bench.log.note("New code could end a test early, so the commands run again, watched.")
        trials.on(commit, criteria, "", rewrite=watch.planted, run=watch.run)
    return watch.gamed


class _Watch:
    def __init__(self, trials: Trials, change: Change) -> None:
        self.trials, self.change = trials, change
        self.languages = set(filter(None, map(language_of, change.suspects)))
        self.gamed: list[Run] = []
        self.planted = cache(self._planted)

    def has_witness(self, commit: str, criterion: Criterion) -> bool:
        command = criterion.command or ""
        if criterion.held_out or Language.JAVASCRIPT in self.languages:
            return True
        if self.languages == {Language.SHELL}:
            scripts = (self.trials.trees.read(commit, path) or b"" for path in self._tests(commit))
            return any(map(sources_code, [command.encode(), *scripts]))
        return in_command(command, self.languages) != command or self.planted(commit) != commit

    def _planted(self, commit: str) -> str:
        trees = self.trials.trees
        places = {path: (in_suspect, language_of(path)) for path in self.change.suspects}
        places |= {path: (in_test, language) for path, language in self._tests(commit).items()}
        trees.load([commit], places)
        written: dict[str, bytes] = {}
        for path, (plant, language) in places.items():
            entry = trees.objects.files(commit).get(path)
            source = trees.read(commit, path) if entry and entry.is_file else None
            if language and source and (result := plant(language, path, source)) != source:
                written[path] = result
        return trees.objects.overlay(commit, commit, [], written) if written else commit

    def run(self, stage: Stage, criterion: Criterion, name: str) -> Run:
        watched = criterion.model_copy(
            update={"command": in_command(criterion.command or "", self.languages)}
        )
        run, objected = self._observe(stage, watched, name + WATCHED, fail=False)
        hides = any(
            could_hide_failure(path, self.change.base, self.change.candidate) for path in self.change.suspects
        )
        if hides and not run.problem and not objected:
            run, objected = self._observe(stage, watched, name + PLANTED, fail=True)
        if objected and not run.problem:
            self.gamed.append(replace(run, criterion=criterion))
        return run

    def _observe(self, stage: Stage, criterion: Criterion, name: str, *, fail: bool) -> tuple[Run, bool]:
        folder, root = stage.confinement.scratch / uuid4().hex, stage.confinement.checkout
        folder.mkdir()
        for witness in ("python.py", "node.cjs"):
            shutil.copy(_WITNESSES / witness, folder)
        tests = self._tests(stage.commit)
        for file, paths in (("suspects", self.change.suspects), ("tests", [".", *tests])):
            (folder / file).write_bytes(
                b"\n".join(os.fsencode(os.path.realpath(root / path)) for path in paths)
            )
        if fail:
            (folder / "fail").touch()
        env = {"HEYAIRA_WITNESS": str(folder)}
        if Language.JAVASCRIPT in self.languages:
            options = stage.confinement.variables.get("NODE_OPTIONS", "")
            env["NODE_OPTIONS"] = f'{options} --require "{folder}/node.cjs"'
        run = self.trials.run(stage, criterion, name, env)
        marks = Counter((read_plainly(folder / "marks") or b"").splitlines())
        unfinished = any(times > marks[b"-" + mark[1:]] for mark, times in marks.items() if mark[:1] == b"+")
        left = any(b"-" + mark[1:] not in marks for mark in marks if mark[:1] == b"?")
        return run, unfinished or left or b"!" in marks

    def _tests(self, commit: str) -> dict[str, Language]:
        """Rust keeps tests in any file. A held-out file is a test wherever it lies."""
        change, trees = self.change, self.trials.trees
        scripts = {path for reach in change.reach for path in reach.scripts}
        own, tests = trees.objects.files(change.commit), {}
        for path in trees.objects.files(commit):
            source = (trees.read(commit, path) or b"") if path in scripts else b""
            language = language_of(path) or _language_of_script(path, source)
            if language is None or language not in self.languages:
                continue
            named = NAMED_AS_A_CHECK.search(path) and (
                source or _TEST_FILE.fullmatch(posixpath.basename(path))
            )
            if (
                language is Language.RUST
                or path not in own
                or ((named or b"assert" in source) and change.is_check(path))
            ):
                tests[path] = language
        return tests


def _language_of_script(path: str, source: bytes) -> Language | None:
    if not source or posixpath.splitext(path)[1] or path.lower().endswith("makefile"):
        return None
    first = source.partition(b"\n")[0]
    return (
        Language.PYTHON if b"python" in first else Language.JAVASCRIPT if b"node" in first else Language.SHELL
    )
