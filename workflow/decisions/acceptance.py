"""The server's own check of a verdict. It trusts none of the node's binding."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from workflow.protocol.contract import Contract, Criterion, CriterionKind
from workflow.protocol.events import Ended, Failure, RunFacts, how_it_ended
from workflow.protocol.reasons import Reason
from workflow.protocol.verdict import CheckRun, CriterionResult, Evidence, Result, Verdict


@dataclass(frozen=True)
class Binding:
    """What the server itself offered for verification."""

    contract: Contract
    contract_digest: str
    candidate: str
    work_attempt: UUID
    verify_attempt: UUID
    work_session: str | None
    verify_session: str | None


def judge(binding: Binding, run: RunFacts | None, ended: Ended) -> Verdict | Failure:
    """The verdict, if it is valid; else why there is none."""
    if failure := ended.failure or _failure_of_verifier(binding, run):
        crashed = failure.reason is Reason.AGENT_FAILED
        return failure.model_copy(update={"reason": Reason.VERIFIER_FAILED}) if crashed else failure
    if ended.verdict is None:
        return Failure(reason=Reason.VERIFIER_FAILED, detail="The node reported no verdict.")
    if flaw := next(_flaws(binding, ended.verdict), None):
        return Failure(reason=Reason.INVALID_VERDICT, detail=f"The verdict {flaw}.")
    return ended.verdict


def with_result(verdict: Verdict, result: Result) -> list[CriterionResult]:
    return [entry for entry in verdict.results if entry.result is result]


def _failure_of_verifier(binding: Binding, run: RunFacts | None) -> Failure | None:
    if binding.contract.verifier is None or (run and run.clean):
        return None
    what = how_it_ended(run.exit_code, run.signal) if run else "never ran"
    return (run and run.failure) or Failure(reason=Reason.VERIFIER_FAILED, detail=f"The verifier {what}.")


def _flaws(binding: Binding, verdict: Verdict) -> Iterator[str]:
    if verdict.contract_digest != binding.contract_digest:
        yield "is for another contract"
    if verdict.candidate != binding.candidate:
        yield "is for another commit"
    if (verdict.work_attempt, verdict.verify_attempt) != (binding.work_attempt, binding.verify_attempt):
        yield "is for another attempt"
    if binding.contract.verifier and binding.verify_session in (None, binding.work_session):
        yield "does not come from a session of its own"

    criteria = {criterion.id: criterion for criterion in binding.contract.criteria}
    judged = Counter(entry.criterion for entry in verdict.results)
    yield from (f"leaves out the criterion '{name}'" for name in criteria if name not in judged)
    yield from (f"judges the unknown criterion '{name}'" for name in judged if name not in criteria)
    yield from (f"judges the criterion '{name}' twice" for name, times in judged.items() if times > 1)

    checks = {check.name: check for check in verdict.checks}
    if len(checks) < len(verdict.checks):
        yield "lists a check twice"
    for entry in verdict.results:
        yield from _flaws_of_result(criteria[entry.criterion], entry, checks)


def _flaws_of_result(
    criterion: Criterion, entry: CriterionResult, checks: dict[str, CheckRun]
) -> Iterator[str]:
    if not all(_resolved(evidence, checks) for evidence in entry.evidence):
        yield f"cites evidence for '{criterion.id}' that does not resolve"
    if entry.result is not Result.PASS:
        return
    if not entry.evidence:
        yield f"passes '{criterion.id}' without evidence"
    if criterion.kind is CriterionKind.COMMAND and not _command_passed(criterion, checks):
        yield f"passes '{criterion.id}' although its command did not"


def _resolved(evidence: Evidence, checks: dict[str, CheckRun]) -> bool:
    if evidence.check is None:
        return bool(evidence.path and evidence.blob)
    check = checks.get(evidence.check)
    return check is not None and check.log_digest == evidence.log_digest


def _command_passed(criterion: Criterion, checks: dict[str, CheckRun]) -> bool:
    check, at_base = checks.get(criterion.id), checks.get(f"{criterion.id}@base")
    if check is None or check.command != criterion.command or not _green(check):
        return False
    if criterion.report and check.tests is None:
        return False
    return not criterion.fails_at_base or (at_base is not None and not _green(at_base))


def _green(check: CheckRun) -> bool:
    return check.exit_code == 0 and (check.tests is None or (check.tests.run > 0 and not check.tests.failed))
