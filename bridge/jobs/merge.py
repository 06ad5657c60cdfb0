"""Merging exactly the receipt's commit into a branch."""

from uuid import UUID

from bridge.attempts.bench import Bench
from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.jobs.pull_request import open_pull_request
from bridge.policy.grant import grant_contract
from bridge.repository import Repository, repository_of
from bridge.repository.merging import delivery_commit, delivery_of, merge_commits
from bridge.repository.program import failing_as, interrupted_by
from bridge.repository.target import Target
from bridge.sandbox.pruning import using_caches
from bridge.supervision.log import AttemptLog
from bridge.supervision.stop import Stop
from bridge.verification.trials import listed, run_commands
from workflow.protocol import limits
from workflow.protocol.jobs import Merge, Merged
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason


@failing_as(Reason.SETTLEMENT_FAILED, "merge")
def merge(spec: Merge, job: UUID, home: BridgeHome, stop: Stop) -> Merged:
    grant = grant_contract(home, spec.contract, spec.handover)
    repository = repository_of(home, grant.name, grant.workspace)
    if not repository.objects.has(spec.commit):
        raise Blocked(
            Reason.MISSING_EVIDENCE, f"The accepted commit {spec.commit[:12]} is gone from the workspace."
        )
    target = Target(repository.objects, spec.into)
    if spec.pull_request:
        return open_pull_request(spec, target.name, repository, grant, home, stop)
    log = AttemptLog(home.attempt(job) / "logs", lambda _: None)
    for _ in range(limits.MERGE_TRIES):
        bench = Bench(home, grant, spec.contract, job, Purpose.VERIFY, log, stop)
        if commit := _merge_once(spec, repository, target, bench):
            if spec.branch and spec.branch != target.name:
                repository.branches.remove(spec.branch, spec.commit)
            return Merged(into=target.name, commit=commit)
    raise Blocked(
        Reason.DEPENDENCY_CONFLICT, f"{target.name} kept moving while the merge was tested. Try again."
    )


def _merge_once(spec: Merge, repository: Repository, target: Target, bench: Bench) -> str | None:
    """The commit that delivers the work, or None if the target moved meanwhile."""
    objects, tip = repository.objects, target.tip()
    if delivered := delivery_of(objects, tip, spec.commit):
        return delivered
    related = objects.merge_base(tip, spec.commit)
    if not related and not spec.squash:
        detail = f"{target.name} shares no history with the work. Use --squash to apply just its change."
        raise Blocked(Reason.DEPENDENCY_CONFLICT, detail)
    merged = (
        merge_commits(objects, tip, spec.commit)
        if related
        else objects.merge(tip, spec.commit, spec.contract.base)
    )
    if merged.conflicts:
        by_hand = f"To resolve that by hand: git merge {spec.commit[:12]}"
        detail = f"The work conflicts with {target.name} in {listed(merged.conflicts)}. {by_hand}"
        raise Blocked(Reason.DEPENDENCY_CONFLICT, detail)
    commit = delivery_commit(objects, merged.tree, tip, spec.commit, spec.message, squash=spec.squash)
    if merged.tree != objects.tree_of(spec.commit):
        try:
            with using_caches(bench.home.caches(bench.grant.name)):
                failures = [run.account for run in run_commands(bench, commit) if run.problem]
        finally:
            bench.discard_checkouts()
        if failures:
            detail = f"{target.name} has moved, and the merged tree does not pass.\n"
            raise Blocked(Reason.MISSING_EVIDENCE, detail + "\n".join(failures))
    bench.stop.raise_if_requested()
    with interrupted_by(None):  # The user's files are never left half merged.
        return commit if target.advance(tip, commit) else None
