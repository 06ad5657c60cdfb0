"""The result of each command criterion, with the blame where it belongs."""

from bridge.errors import Blocked
from bridge.verification.guard import Change
from bridge.verification.missing import Kind, needed_all_along, tools_among
from bridge.verification.trials import Run, Trials
from workflow.protocol.reasons import Reason
from workflow.protocol.verdict import CriterionResult, Evidence, Result


def judge_commands(trials: Trials, change: Change, runs: list[Run]) -> list[CriterionResult]:
    """`runs` are those on the candidate. The base is tried only for those that need it."""
    base = change.contract.base
    doubtful = [run for run in runs if run.broke_down or tools_among(run.missing, change)]
    at_base = trials.on(base, [run.criterion for run in doubtful], "@base")
    for run, other in zip(doubtful, at_base, strict=True):
        _require_tools(run, other, change)
    if must_fail := [run.criterion for run in runs if run.criterion.fails_at_base and not run.problem]:
        # The candidate's own tests go along: it is the change to the code that has to turn them green.
        unfixed = trials.trees.swapped(base, change.commit, change.checks_of_candidate)
        at_base += trials.on(unfixed, must_fail, "@base")
    by_id = {run.criterion.id: run for run in at_base}
    return [_result(run, by_id.get(run.criterion.id)) for run in runs]


def cite(*runs: Run | None) -> list[Evidence]:
    return [
        Evidence(check=run.check.name, log_digest=run.check.log_digest) for run in runs if run and run.check
    ]


def _require_tools(run: Run, at_base: Run, change: Change) -> None:
    """It blocks at once: a verifier agent would hold the red check against the work."""
    for tool in tools_among(run.missing, change):
        if tool in at_base.missing or (at_base.problem and needed_all_along(tool.name, change)):
            if tool.kind in (Kind.SYNTAX, Kind.PERMISSION):
                detail = f"The command of '{run.criterion.id}' cannot run, on the base as on the work."
                raise Blocked(Reason.MISSING_EVIDENCE, f"{detail} {run.account}")
            what = f"`{tool.name}`" if tool.name and not run.criterion.held_out else "a program"
            detail = f"The command of '{run.criterion.id}' needs {what}, which the node and its setup lack."
            raise Blocked(Reason.MISSING_TOOL, f"{detail} The work is not to blame. {run.account}")


def _result(run: Run, at_base: Run | None) -> CriterionResult:
    result, feedback = _decide(run, at_base)
    return CriterionResult(
        criterion=run.criterion.id, result=result, feedback=feedback, evidence=cite(run, at_base)
    )


def _decide(run: Run, at_base: Run | None) -> tuple[Result, str]:
    if at_base is None:
        return (Result.FAIL, run.account) if run.problem else (Result.PASS, "")
    if run.problem and not run.broke_down:
        return Result.FAIL, run.account
    if run.problem:
        same_at_base = at_base.check is None or (run.check is not None and at_base.broke_down)
        if same_at_base:
            return Result.UNVERIFIED, f"The base breaks down too, so the work is not to blame. {run.account}"
        return Result.FAIL, f"The base does not break down like this. {run.account}"
    if at_base.check is None:
        return Result.UNVERIFIED, f"It could not be tried without the change to the code. {at_base.account}"
    if at_base.check.exit_code == 0 and not (at_base.check.tests and at_base.check.tests.failed):
        return Result.FAIL, (
            "The command passes without the change to the code too, so it shows nothing about that change. "
            "It needs a test that fails before the change and passes after it."
        )
    return Result.PASS, ""
