"""A verify attempt, from a fresh checkout of the candidate to a verdict with its evidence in Git."""

from collections.abc import Callable
from pathlib import Path

from bridge.attempts.context import AttemptContext
from bridge.errors import Blocked
from bridge.prompts import Review, ShownCheck
from bridge.verification.built_in import judge_checks, judge_protected
from bridge.verification.commands import judge_commands
from bridge.verification.guard import Change
from bridge.verification.review import Sources, rulings_in
from bridge.verification.trials import Stage, Trials, listed
from bridge.verification.watching import PLANTED, WATCHED
from workflow.protocol import limits
from workflow.protocol.contract import CHECKS_INTACT, PROTECTED, Criterion, CriterionKind
from workflow.protocol.events import AgentExited, how_it_ended
from workflow.protocol.reasons import Reason
from workflow.protocol.verdict import CriterionResult, Evidence, Verdict


def verify(context: AttemptContext) -> Verdict:
    contract, candidate = context.contract, context.assignment.candidate
    assert candidate
    trials = Trials(context)
    change = trials.trees.change(contract, context.workspace.setup, candidate.commit)
    tree = Evidence(path=".", blob=context.repository.objects.tree_of(candidate.commit))

    stage = trials.stage(candidate.commit)
    runs = trials.on(candidate.commit, trials.commands, "", stage=stage)
    results = {result.criterion: result for result in judge_commands(trials, change, runs)}
    results[PROTECTED] = judge_protected(change, tree)
    results[CHECKS_INTACT], needs_ruling = judge_checks(trials, change, runs, tree)

    if contract.verifier:
        asked = contract.criteria_of(CriterionKind.REVIEW)
        asked += contract.criteria_of(CriterionKind.CHECKS_INTACT) if needs_ruling else []
        results |= {
            result.criterion: result for result in _ask_verifier(context, trials, stage, change, asked)
        }

    findings = {
        "contract_digest": context.assignment.contract_digest,
        "candidate": candidate.commit,
        "work_attempt": candidate.attempt,
        "verify_attempt": context.assignment.attempt,
        "results": [results[criterion.id] for criterion in contract.criteria],
        "checks": [run.check for run in trials.runs.values()],
        "guarded_edits": change.guarded[: limits.DIFF_FILES],
        "notes": trials.notes,
        "setup": context.workspace.setup,
    }
    return _with_evidence(
        context, trials, Verdict.model_validate(findings | {"evidence_commit": contract.base})
    )


def _ask_verifier(
    context: AttemptContext, trials: Trials, stage: Stage, change: Change, asked: list[Criterion]
) -> list[CriterionResult]:
    checks = {name: run.check for name, run in trials.runs.items() if run.check}
    shown = [
        ShownCheck(name, check.command, check.exit_code, trials.runs[name].output, trials.runs[name].problem)
        for name, check in checks.items()
        if not name.endswith((WATCHED, PLANTED))
    ]
    agent = context.agent(context.confine(stage.checkout, scratch="verifier"))
    facts, report = agent.verify(Review(asked, shown, change.paths, change.guarded), context.agent_started)
    context.emit(AgentExited(facts=facts))
    context.stop.raise_if_requested()
    # Running the project's own tools, as setup did, writes a lock file anew. That repairs nothing.
    if modified := [path for path in stage.checkout.changed() if path not in stage.stale_locks]:
        detail = f"The verifier changed {listed(modified)} in its checkout, so its verdict is void."
        raise Blocked(Reason.CANDIDATE_MODIFIED, detail)
    if (failure := facts.failure) and failure.reason is not Reason.AGENT_FAILED:
        raise Blocked(failure.reason, failure.detail, failure.resets_at)
    if failure or facts.exit_code != 0:
        ending = how_it_ended(facts.exit_code, facts.signal)
        raise Blocked(
            Reason.VERIFIER_FAILED,
            f"The verifier failed: {failure.detail}" if failure else f"The verifier {ending}.",
        )
    if report is None:
        raise Blocked(Reason.VERIFIER_FAILED, "The verifier ended without writing a report.")
    sources = Sources(trials.trees, stage.commit, context.contract.base, context.contract.workdir, checks)
    results = map(sources.resolve, rulings_in(report, [criterion.id for criterion in asked]))
    return [_masked(result, context.log.mask) for result in results]


def _masked(result: CriterionResult, mask: Callable[[str], str]) -> CriterionResult:
    evidence = [e.model_copy(update={"excerpt": e.excerpt and mask(e.excerpt)}) for e in result.evidence]
    return result.model_copy(update={"feedback": mask(result.feedback), "evidence": evidence})


def _with_evidence(context: AttemptContext, trials: Trials, verdict: Verdict) -> Verdict:
    """Held-out logs stay out of Git, which may be pushed or read by later workers; their digests are in."""
    findings = verdict.model_dump_json(indent=2, exclude={"evidence_commit"})
    logs = {f"logs/{log.name}": log for log in context.log.files if log not in trials.held_out_logs}
    files: dict[str, bytes | Path] = {"verdict.json": findings.encode(), **logs}
    commit = context.repository.kept.evidence(context.contract.task, context.assignment.attempt, files)
    return verdict.model_copy(update={"evidence_commit": commit})
