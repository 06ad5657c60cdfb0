"""The criteria that a contract freezes: the operator's, then the built-in ones."""

from workflow.protocol.contract import CHECKS_INTACT, GOAL, PROTECTED, Criterion, CriterionKind, HeldOut
from workflow.protocol.requests import CriterionInput, TaskTerms


def kind_of(given: CriterionInput) -> CriterionKind:
    return CriterionKind.COMMAND if given.command else CriterionKind.REVIEW


def frozen_criteria(asked: TaskTerms, held_out: dict[str, str], has_verifier: bool) -> list[Criterion]:
    criteria = [_frozen(given, held_out) for given in asked.criteria]
    if has_verifier:
        description = "The change achieves the goal, in substance and not just to satisfy the checks."
        criteria.append(Criterion(id=GOAL, kind=CriterionKind.REVIEW, description=description))
    if asked.protected:
        description = "No protected path is changed, moved or deleted."
        criteria.append(Criterion(id=PROTECTED, kind=CriterionKind.PROTECTED, description=description))
    if any(given.command for given in asked.criteria):
        description = "The commands do not pass merely because the checks themselves were edited."
        criteria.append(
            Criterion(id=CHECKS_INTACT, kind=CriterionKind.CHECKS_INTACT, description=description)
        )
    return criteria


def _frozen(given: CriterionInput, held_out: dict[str, str]) -> Criterion:
    assert given.id is not None
    files = given.held_out
    return Criterion(
        id=given.id,
        kind=kind_of(given),
        description=given.description or f"`{given.command}` passes.",
        command=given.command,
        fails_at_base=given.fails_at_base,
        report=given.report,
        held_out=HeldOut(ref=files.ref, commit=held_out[files.ref], paths=files.paths) if files else None,
    )
