"""An ended verify attempt: accept with a receipt, ask for a correction, or block."""

from workflow.decisions.acceptance import Binding, judge, with_result
from workflow.decisions.settlement import Standing, retries_itself
from workflow.models import Attempt, Receipt, Task, direct
from workflow.protocol.events import Failure, SandboxKind
from workflow.protocol.phases import Phase, Purpose
from workflow.protocol.reasons import Outcome, Reason
from workflow.protocol.receipt import Acceptance, AttemptRecord, sign
from workflow.protocol.verdict import CriterionResult, Result, Verdict
from workflow.selectors.attempts import work_attempts_left
from workflow.services.attempts import offer, publish
from workflow.services.phases import block, move
from workflow.services.setbacks import pause_if_out_of_quota, retry_or_block
from workflow.signing import signing_key


def decide_on_verdict(task: Task, attempt: Attempt) -> None:
    work, contract = attempt.judges, attempt.contract
    assert work and work.commit and work.pk == task.candidate_id
    task.candidate = work
    binding = Binding(
        contract.terms, contract.digest, work.commit, work.pk, attempt.pk, work.session_id, attempt.session_id
    )
    verdict = judge(binding, attempt.run_facts, attempt.ended)
    if isinstance(verdict, Failure):
        publish(task, attempt, verdict.reason, verdict.detail)
        pause_if_out_of_quota(attempt, verdict)
        _set_back(task, attempt, verdict, Purpose.VERIFY)
        return

    publish(task, attempt, Outcome.VERDICT)
    task.review_summary = (
        f"{len(with_result(verdict, Result.PASS))} of {len(verdict.results)} criteria passed"
    )
    if failed := with_result(verdict, Result.FAIL):
        _request_changes(task, attempt, work, failed)
    elif unverified := with_result(verdict, Result.UNVERIFIED):
        detail = " ".join(
            f"'{entry.criterion}' is unverified. {entry.feedback}".strip() for entry in unverified
        )
        _set_back(task, attempt, Failure(reason=Reason.MISSING_EVIDENCE, detail=detail), Purpose.VERIFY)
    else:
        task.receipt = _receipt(attempt, work, verdict)
        move(task, Phase.DONE, detail=task.review_summary, attempt=attempt)


def _set_back(task: Task, attempt: Attempt, failure: Failure, retry: Purpose) -> None:
    standing = Standing(attempt.contract.terms.limits, automatic_retries=attempt.automatic_retries)
    retry_or_block(task, attempt, failure, retry if retries_itself(failure.reason, standing) else None)


def _request_changes(task: Task, attempt: Attempt, work: Attempt, failed: list[CriterionResult]) -> None:
    limits = attempt.contract.terms.limits
    detail = f"Failed: {', '.join(entry.criterion for entry in failed)}."
    attempts_left = work_attempts_left(task)
    rests = not limits.auto_correct and attempts_left > 0 and not work.quota_rescued
    findings = "\n".join(f"{entry.criterion}: {_first_line(entry.feedback)}" for entry in failed)
    move(task, Phase.CHANGES_REQUESTED, detail=findings, attempt=attempt, passing=not rests)
    if work.quota_rescued:
        refusal = work.ended.failure or (work.run_facts and work.run_facts.failure)
        assert refusal
        unfinished = f"The quota ran out before the work was finished. {detail} {refusal.detail}"
        failure = Failure(reason=refusal.reason, detail=unfinished, resets_at=refusal.resets_at)
        _set_back(task, work, failure, Purpose.WORK)
    elif not attempts_left:
        spent = f"The last of {limits.max_work_attempts} work attempts was rejected. {detail}"
        block(task, Failure(reason=Reason.ATTEMPTS_EXHAUSTED, detail=spent), attempt)
    elif not rests:
        offer(task, Purpose.WORK, detail="Correction.")


def _first_line(feedback: str) -> str:
    return feedback.strip().partition("\n")[0][:300] or "failed"


def _receipt(attempt: Attempt, work: Attempt, verdict: Verdict) -> Receipt:
    assert work.ended.work and attempt.completed_at
    acceptance = Acceptance(
        contract=attempt.contract.terms,
        contract_digest=attempt.contract.digest,
        base=attempt.contract.base,
        candidate=verdict.candidate,
        tree=work.ended.work.tree,
        work=_record_of(work),
        verify=_record_of(attempt),
        verdict=verdict,
        accepted_at=attempt.completed_at,
    )
    envelope, digest = sign(acceptance, signing_key())
    return direct.insert(Receipt(task_id=attempt.task_id, attempt=attempt, digest=digest, envelope=envelope))


def _record_of(attempt: Attempt) -> AttemptRecord:
    sandbox = SandboxKind(attempt.sandbox or SandboxKind.NONE)
    return AttemptRecord(
        id=attempt.pk, sandbox=sandbox, run=attempt.run_facts, quota_rescued=attempt.quota_rescued
    )
