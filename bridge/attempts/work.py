"""A work attempt up to the agent's exit. All that can fail without spending a token comes first."""

from dataclasses import dataclass

from bridge.attempts.context import AttemptContext
from bridge.errors import Blocked
from bridge.repository import Checkout
from bridge.repository.program import interrupted_by
from bridge.runtimes import Agent
from bridge.sandbox.confinement import Confinement
from bridge.verification.programs import require_programs
from workflow.protocol.events import SandboxKind
from workflow.protocol.reasons import Reason


@dataclass(frozen=True)
class Prepared:
    checkout: Checkout
    agent: Agent


def prepare_work(context: AttemptContext) -> Prepared:
    contract = context.contract
    if context.sandbox.kind is SandboxKind.NONE and any(
        criterion.held_out for criterion in contract.criteria
    ):
        raise Blocked(Reason.POLICY_DENIED, "Held-out checks need a sandbox, or the worker could read them.")
    with interrupted_by(context.stop):
        start = context.repository.kept.starting_point(
            contract.task, contract.base, context.assignment.earlier_work
        )
    if start.kept:
        context.log.note(f"Starting from the kept work {start.kept[:12]}.")
    if start.conflicts:
        _brief(
            context, f"The base has changed. Resolve the conflict markers in: {', '.join(start.conflicts)}"
        )
    checkout = _checkout(context, start.commit)
    context.repository.kept.pin(contract.base)
    for path in contract.documents:
        if not context.repository.objects.entry(contract.base, path):
            detail = f"The base commit has no document '{path}'. Commit it, or take it out of the task."
            raise Blocked(Reason.PREPARATION_FAILED, detail)
    confinement = context.confine(checkout)
    if start.commit == contract.base and not confinement.cwd.is_dir():
        raise Blocked(Reason.PREPARATION_FAILED, f"The base commit has no folder '{contract.workdir}'.")
    if _set_up(context, checkout, confinement):
        require_programs(contract, confinement)
    return Prepared(checkout, context.agent(confinement))


def _checkout(context: AttemptContext, commit: str) -> Checkout:
    """A dispatch from a whole commit id is frozen without asking the node, which may not have it yet."""
    repository, workspace = context.repository, context.workspace
    try:
        return context.checkout(commit)
    except Blocked:
        if repository.objects.has(commit):
            raise
    with interrupted_by(context.stop):
        repository.source.refresh()
        for remote in filter(None, (workspace.push, workspace.backup)):
            repository.source.fetch(remote, commit)
    if not repository.objects.has(commit):
        remedy = "Push it" if workspace.url else f"Push it, and fetch it into {workspace.path}"
        raise Blocked(Reason.PREPARATION_FAILED, f"The node lacks the base commit {commit[:12]}. {remedy}.")
    return context.checkout(commit)


def _set_up(context: AttemptContext, checkout: Checkout, confinement: Confinement) -> bool:
    """False if the kept work itself breaks setup, which is for the worker to mend."""
    command, base = context.workspace.setup, context.contract.base
    if not command:
        return True
    context.log.note(f"Running setup: {command}")
    ran = confinement.setup(command, at_base=checkout.commit == base)
    at_base = ran
    if not ran.exit.succeeded and checkout.commit != base:
        at_base = context.confine(context.checkout(base)).setup(command, at_base=True)
    if not at_base.exit.succeeded:
        reason = Reason.MISSING_TOOL if at_base.exit.code == 127 else Reason.PREPARATION_FAILED
        raise Blocked(reason, f"Setup `{command}` {at_base.exit}.\n{at_base.output.excerpt()}".strip())
    checkout.after_setup()
    if not ran.exit.succeeded:
        _brief(context, f"Setup `{command}` works at the base, but {ran.exit} on the work so far. Mend that.")
    return ran.exit.succeeded


def _brief(context: AttemptContext, line: str) -> None:
    context.log.note(line)
    briefing = context.assignment.briefing
    briefing = briefing.model_copy(update={"notes": [*briefing.notes, line]})
    context.assignment = context.assignment.model_copy(update={"briefing": briefing})
