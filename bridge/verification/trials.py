"""Runs a contract's commands on a commit: a fresh checkout, setup, then each command."""

import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from bridge.attempts.bench import Bench
from bridge.repository import Checkout
from bridge.sandbox.confinement import Confinement, Ran
from bridge.verification.manifests import LOCK_FILES
from bridge.verification.missing import Missing, missing_in
from bridge.verification.reach import reach_of
from bridge.verification.reports import count, objection, read_plainly
from bridge.verification.trees import Trees
from workflow.protocol.contract import Criterion, CriterionKind
from workflow.protocol.verdict import CheckRun, ReportCounts


@dataclass(frozen=True)
class Run:
    """What became of one criterion's command on one commit."""

    criterion: Criterion
    problem: str
    """Empty if it passed."""
    output: str
    """The useful part. Never that of a held-out command, which could quote its files."""
    check: CheckRun | None = None
    """None if setup failed."""
    rewrote: list[str] = field(default_factory=list)
    missing: frozenset[Missing] = frozenset()
    broke_down: bool = False
    """It was not set up or started, or timed out, which may be the machine's fault and not the code's."""

    @property
    def account(self) -> str:
        if self.criterion.held_out:
            return f"The held-out command of '{self.criterion.id}' did not pass."
        return f"{self.problem}.\n\n{self.output}".strip()


@dataclass
class Stage:
    """A checkout that has been set up."""

    commit: str
    checkout: Checkout
    confinement: Confinement
    failed_setup: Ran | None = None
    stale_locks: set[str] = field(default_factory=set)
    """Lock files that setup or a command rewrote."""


class Trials:
    """Gathers the record of every run, for the verdict and the evidence."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.contract = bench.contract
        self.commands = self.contract.criteria_of(CriterionKind.COMMAND)
        self.trees = Trees(bench.repository.objects)
        self.runs: dict[str, Run] = {}
        self.notes: list[str] = []
        self.held_out_logs: set[Path] = set()

    def on(
        self,
        commit: str,
        criteria: list[Criterion],
        label: str,
        *,
        stage: Stage | None = None,
        rewrite: Callable[[str], str] = str,
        run: Callable[[Stage, Criterion, str], Run] | None = None,
    ) -> list[Run]:
        """Runs are named `ID` + `label`. `stage` is `commit`, set up; `rewrite` alters each commit."""
        runs: dict[str, Run] = {}
        run = run or self.run
        if visible := [criterion for criterion in criteria if not criterion.held_out]:
            own = stage or self.stage(rewrite(commit))
            runs |= {each.id: run(own, each, each.id + label) for each in visible}
            if not stage:
                own.checkout.discard()
        for each in criteria:
            if each.held_out:
                logs = len(self.bench.log.files)
                own = self.stage(rewrite(self.trees.with_held_out(commit, each.held_out)), held_out=True)
                runs[each.id] = run(own, each, each.id + label)
                own.checkout.discard()
                self.held_out_logs.update(self.bench.log.files[logs:])
        return [runs[criterion.id] for criterion in criteria]

    def stage(self, commit: str, *, held_out: bool = False) -> Stage:
        bench = self.bench
        checkout = bench.checkout(commit)
        stage = Stage(commit, checkout, bench.confine(checkout))
        if setup := bench.workspace.setup:
            ran = stage.confinement.setup(setup, at_base=commit == self.contract.base)
            stage.failed_setup = None if ran.exit.succeeded else ran
            self._put_back(stage, "Setup", quietly=held_out)
        return stage

    def run(self, stage: Stage, criterion: Criterion, name: str, env: Mapping[str, str] | None = None) -> Run:
        if setup := stage.failed_setup:
            output = "" if criterion.held_out else setup.output.excerpt()
            return Run(
                criterion, f"Setup (`{self.bench.workspace.setup}`) {setup.exit}", output, broke_down=True
            )
        command = criterion.command or ""
        ran, tests, owes_report = self._execute(stage, criterion, name, dict(env or {}))
        problem = "" if ran.exit.succeeded else f"`{command}` {ran.exit}"
        if not problem and (owes_report or tests) and (why := objection(tests)):
            problem = f"`{command}` exited with code 0, but {why}"
        ended = ran.exit.code if ran.exit.code is not None else 128 + (ran.exit.signal or 0)
        check = CheckRun(
            name=name,
            command=command,
            exit_code=None if ran.exit.timed_out else ended,
            seconds=round(ran.exit.seconds, 3),
            log_digest=ran.output.digest,
            tests=tests,
        )
        if name == criterion.id:
            self.bench.log.note(f"Check {name} {'failed' if problem else 'passed'}.")
        rewrote = self._put_back(stage, f"The command of '{criterion.id}'", quietly=bool(criterion.held_out))
        output = ran.output.excerpt()
        missing = missing_in(output, check.exit_code) if problem else frozenset()
        shown, broke_down = "" if criterion.held_out else output, ran.exit.timed_out or not ran.exit.started
        self.runs[name] = Run(criterion, problem, shown, check, rewrote, missing, broke_down)
        return self.runs[name]

    def _execute(
        self, stage: Stage, criterion: Criterion, name: str, env: dict[str, str]
    ) -> tuple[Ran, ReportCounts | None, bool]:
        """The run, its test report, and whether it had to write one."""
        confinement, command = stage.confinement, criterion.command or ""
        if criterion.report:
            owed, report = True, confinement.cwd / criterion.report
            if _inside(report, confinement.checkout) and (report.is_symlink() or report.is_file()):
                report.unlink()
        else:
            base = self.contract.base
            reach = reach_of(command, self.contract.workdir, self.trees.reader(base))
            # Edited scripts may rightly run something else. Whether they may be edited is judged apart.
            before, now = (self.trees.objects.files(commit) for commit in (base, stage.commit))
            as_at_base = all(before.get(path) == now.get(path) for path in reach.scripts | reach.manifests)
            owed, report = reach.runs_pytest and as_at_base, confinement.scratch / f"{uuid4().hex}.xml"
            if owed or not reach.asks_pytest:
                # Through the environment it reaches pytest behind any wrapper, and troubles no other program.
                options = confinement.variables.get("PYTEST_ADDOPTS", "")
                env["PYTEST_ADDOPTS"] = f"{options} --junitxml={shlex.quote(str(report))}".strip()
        ran = confinement.shell(command, f"check:{name}", self.contract.limits.check_seconds, env)
        readable = not criterion.report or _inside(report, confinement.checkout)
        document = read_plainly(report) if readable else None
        return ran, count(document) if document else None, owed

    def _put_back(self, stage: Stage, step: str, *, quietly: bool) -> list[str]:
        paths = stage.checkout.restore()
        locks = {name for names in LOCK_FILES.values() for name in names}
        stage.stale_locks.update(path for path in paths if Path(path).name in locks)
        note = f"{step} changed tracked files, which were put back: {listed(paths)}."
        if paths and not quietly and note not in self.notes:
            self.notes.append(note)
        return paths


def listed(paths: list[str], most: int = 10) -> str:
    return ", ".join(paths[:most]) + (f" and {len(paths) - most} more" if len(paths) > most else "")


def _inside(file: Path, checkout: Path) -> bool:
    """The Bridge is not confined: it must not follow a folder that the candidate made a link to elsewhere."""
    return Path(os.path.realpath(file.parent)).is_relative_to(checkout)


def run_commands(bench: Bench, commit: str) -> list[Run]:
    """The contract's commands on any commit, such as a merge's. A run passed if its `problem` is empty."""
    trials = Trials(bench)
    return trials.on(commit, trials.commands, "")
