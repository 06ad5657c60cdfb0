"""The built-in criteria that the Bridge judges: `protected` and `checks_intact`."""

from collections.abc import Sequence

from bridge.verification.commands import cite
from bridge.verification.guard import Change
from bridge.verification.suspects import language_of, names_tests
from bridge.verification.trials import Run, Trials, listed
from bridge.verification.watching import gamed_runs
from workflow.protocol import limits
from workflow.protocol.contract import CHECKS_INTACT, PROTECTED
from workflow.protocol.verdict import CriterionResult, Evidence, Result


def judge_protected(change: Change, tree: Evidence) -> CriterionResult:
    if not change.protected:
        return CriterionResult(criterion=PROTECTED, result=Result.PASS, evidence=[tree])
    feedback = (
        f"These paths are protected and must stay exactly as at the base: {listed(change.protected, 50)}."
    )
    return CriterionResult(criterion=PROTECTED, result=Result.FAIL, feedback=feedback, evidence=[tree])


def judge_checks(
    trials: Trials, change: Change, runs: list[Run], tree: Evidence
) -> tuple[CriterionResult, bool]:
    """The result, and whether a verifier agent is to rule in its place. `runs` are those on the candidate."""

    def result(outcome: Result, feedback: str = "", cited: Sequence[Run] = ()) -> CriterionResult:
        evidence = [tree, *cite(*cited)][: limits.EVIDENCE_PER_CRITERION]
        return CriterionResult(criterion=CHECKS_INTACT, result=outcome, feedback=feedback, evidence=evidence)

    swap, edits = change.checks_as_at_base, listed(change.guarded)
    if any(run.problem for run in runs):
        untried = result(Result.UNVERIFIED, f"Not tried while a command fails. Edits to the checks: {edits}.")
        return untried if swap else result(Result.PASS), False

    restored, again = change.commit, []
    if swap:
        trials.bench.log.note(f"The work edits checks ({edits}), so the commands run again without that.")
        restored = trials.trees.swapped(change.commit, change.contract.base, swap)
        again = trials.on(restored, trials.commands, "@restored")
    failed = [run for run in again if run.problem]

    if rewriting := _rewrite_tests(change, [*runs, *again]):
        feedback = "The code under test rewrites tests while they run. Leave them as they are, and meet them."
        return result(Result.FAIL, feedback, rewriting), False
    if gamed := gamed_runs(trials, change, change.commit if failed else restored):
        feedback = (
            f"The command of '{gamed[0].criterion.id}' passes only because new code ends its tests early or "
            f"hides their failure. Look in: {listed(change.suspects)}. Let the tests run to their own end."
        )
        return result(Result.FAIL, feedback, gamed), False
    if failed:
        feedback = (
            f"The commands pass only with the work's own edits to the checks ({edits}), and only a verifier "
            f"agent can rule that the goal required them. With the checks as at the base: {failed[0].account}"
        )
        return result(Result.UNVERIFIED, feedback, failed), True
    return result(
        Result.PASS, f"They also pass with these as at the base: {edits}." if swap else "", again
    ), False


def _rewrite_tests(change: Change, runs: list[Run]) -> list[Run]:
    """A formatter may rewrite tests too; it is the candidate's doing only if its new code names them."""
    rewriting = [
        run for run in runs if any(language_of(path) and change.is_check(path) for path in run.rewrote)
    ]
    code = set(change.paths) - set(change.guarded)
    return (
        rewriting
        if rewriting and any(names_tests(path, change.base, change.candidate) for path in code)
        else []
    )
