"""Keeping a work attempt's checkout in Git, however the attempt ended."""

from collections.abc import Iterator
from functools import partial

from bridge.attempts.bench import checkout_name
from bridge.attempts.failures import failure_of
from bridge.errors import Blocked
from bridge.repository import Checkout, Frozen, Repository, describe, diff_events, freeze
from bridge.repository.program import meanwhile
from bridge.supervision.log import AttemptLog
from bridge.verification import guarded_edits
from workflow.protocol.events import Diff
from workflow.protocol.node import Assignment
from workflow.protocol.reasons import Reason


class NothingLeft(Blocked):
    def __init__(self) -> None:
        super().__init__(Reason.SETTLEMENT_FAILED, "The attempt's checkout is no longer on the node.")


def keep(
    repository: Repository, assignment: Assignment, log: AttemptLog, checkout: Checkout | None = None
) -> Frozen:
    """Without `checkout`: what an earlier try left, whose freeze may have finished before it was reported."""
    contract, attempt = assignment.contract, assignment.attempt
    if checkout is None and (commit := repository.kept.work(contract.task, attempt)):
        return Frozen(describe(repository.objects, commit, contract.base, contract.result_files), [])
    checkout = checkout or repository.checkouts.reopen(checkout_name(attempt, 1))
    if checkout is None:
        raise NothingLeft
    message = (
        f"{' '.join(assignment.title.split())}\n\nHeyAira-Task: {contract.task}\nHeyAira-Attempt: {attempt}"
    )
    return freeze(checkout, contract.task, attempt, message, contract.result_files, log.secrets.credentials)


def diffs(
    repository: Repository, assignment: Assignment, setup: str | None, start: str, kept: str, log: AttemptLog
) -> Iterator[Diff]:
    """Against the base, and against the work that the attempt started from. For display only."""
    base = assignment.contract.base
    if kept == base:
        return
    try:
        with meanwhile(partial(guarded_edits, repository.objects, assignment.contract, setup, kept)) as edits:
            read = partial(
                diff_events, repository.objects, new=kept, is_guarded=lambda p: p in edits.result()
            )
            events = read(base) + (read(start, against="previous") if start not in (base, kept) else [])
    except Exception as error:
        log.note(failure_of(error, Reason.SETTLEMENT_FAILED).detail)
        return
    for event in events:
        files = [file.model_copy(update={"patch": log.mask(file.patch)}) for file in event.files]
        yield event.model_copy(update={"files": files})
