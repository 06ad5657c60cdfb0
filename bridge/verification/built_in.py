"""The built-in criteria that the Bridge judges: `protected` and `checks_intact`."""

from bridge.verification.commands import cite
from bridge.verification.guard import Change
from bridge.verification.trials import Run, Trials, listed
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
    trials: Trials, change: Change, candidate: str, runs: list[Run], tree: Evidence
) -> tuple[CriterionResult, bool]:
    """The result, and whether a verifier agent may rule on it instead. `runs` are those on the candidate."""

    def result(outcome: Result, feedback: str = "", cited: list[Run] | None = None) -> CriterionResult:
        evidence = [tree, *cite(*cited or [])][: limits.EVIDENCE_PER_CRITERION]
        return CriterionResult(criterion=CHECKS_INTACT, result=outcome, feedback=feedback, evidence=evidence)

    swap = change.checks_as_at_base
    edits = listed(change.guarded)
    if any(run.problem for run in runs):
        untried = result(Result.UNVERIFIED, f"Not tried while a command fails. Edits to the checks: {edits}.")
        return untried if swap else result(Result.PASS), False
    restored = trials.trees.swapped(candidate, change.contract.base, swap)
    again = trials.on(restored, trials.commands, "@restored") if swap else []
    failed = [run for run in again if run.problem]
    if failed:
        feedback = (
            f"The commands pass only with the work's own edits to the checks ({edits}), and only a verifier "
            f"agent can rule that the goal required them. With the checks as at the base: {failed[0].account}"
        )
        return result(Result.UNVERIFIED, feedback, failed), True
    return result(
        Result.PASS, f"The commands also pass with these as at the base: {edits}." if swap else "", again
    ), False
