"""Turning the names in a dispatch into commits, at the moment that its contract freezes."""

from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.policy.grant import grant_pin
from bridge.policy.schema import Workspace
from bridge.repository import Repository, repository_of
from bridge.repository.merging import merge_commits
from bridge.repository.program import failing_as
from bridge.verification.guard import patterns
from bridge.verification.trials import listed
from workflow.protocol.jobs import Parent, Pin, Pinned
from workflow.protocol.reasons import Reason


@failing_as(Reason.PREPARATION_FAILED, "pin the base")
def pin(spec: Pin, task: int, home: BridgeHome) -> Pinned:
    grant = grant_pin(home, spec, task)
    repository = repository_of(home, grant.name, grant.workspace)
    known = spec.base if spec.base and repository.kept.is_pinned(spec.base) else None
    if not known or spec.held_out:
        repository.source.refresh()
    base = known or repository.source.resolve(spec.base)
    for parent in spec.parents:
        _fetch_if_missing(repository, grant.workspace, parent)
        base = _with_parent(repository, base, parent)
    held_out = {ref: _held_out(repository, base, ref, globs) for ref, globs in spec.held_out.items()}
    for commit in (base, *held_out.values()):
        repository.kept.pin(commit)
    repository.checkouts.expect(base, base)
    return Pinned(base=base, held_out=held_out, policy=grant.digest)


def _fetch_if_missing(repository: Repository, workspace: Workspace, parent: Parent) -> None:
    """A parent that ran on another node arrives through a remote that both share."""
    for remote in filter(None, (workspace.push, workspace.backup)):
        if not repository.objects.has(parent.commit):
            repository.source.fetch(remote, parent.commit)
    if not repository.objects.has(parent.commit):
        raise Blocked(
            Reason.DEPENDENCY_UNMET,
            f"The accepted commit {parent.commit[:12]} of task {parent.task} is not in this workspace. "
            "A parent that ran elsewhere needs a `push` or `backup` remote that both nodes share.",
        )


def _with_parent(repository: Repository, base: str, parent: Parent) -> str:
    objects = repository.objects
    fork = objects.merge_base(base, parent.commit)
    if fork in (base, parent.commit):
        return parent.commit if fork == base else base
    work = f"The work of task {parent.task}"
    if fork is None:
        raise Blocked(Reason.DEPENDENCY_CONFLICT, f"{work} shares no history with the base.")
    merged = merge_commits(objects, base, parent.commit)
    if merged.conflicts:
        detail = f"{work} conflicts with the base or an earlier parent in {listed(merged.conflicts)}."
        raise Blocked(Reason.DEPENDENCY_CONFLICT, detail)
    return objects.commit(
        merged.tree, [base, parent.commit], f"Merge the accepted work of task {parent.task}"
    )


def _held_out(repository: Repository, base: str, ref: str, globs: list[str]) -> str:
    commit = repository.source.resolve(ref)
    matches = patterns(tuple(globs)).match_file
    files = {path: entry.id for path, entry in repository.objects.files(commit).items() if matches(path)}
    if not files:
        raise Blocked(
            Reason.PREPARATION_FAILED, f"No file at '{ref}' matches the held-out paths {listed(globs)}."
        )
    sizes = repository.checkouts.readable_from(base, files.values())
    # An empty file, such as a package's __init__.py, gives nothing away.
    if exposed := [path for path, blob in files.items() if sizes.get(blob)]:
        raise Blocked(
            Reason.PREPARATION_FAILED,
            f"The worker could read the held-out {listed(exposed)} in the base or its history. "
            f"Hold out only files that are new on '{ref}'.",
        )
    return commit
