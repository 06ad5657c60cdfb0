"""Sending result branches and kept refs to a remote, with the user's own Git credentials."""

from collections.abc import Mapping

from bridge.repository import lfs
from bridge.repository.objects import Objects
from bridge.repository.program import failing_as
from workflow.protocol.reasons import Reason


@failing_as(Reason.SETTLEMENT_FAILED, "push the result branch")
def push_result(objects: Objects, remote: str, task: int, branch: str, commit: str) -> str:
    """Returns the remote branch's tip. Nothing there is overwritten but this task's own earlier work."""
    ref = f"refs/heads/{branch}"
    lines = objects.source.git.text("ls-remote", "--", remote, ref).splitlines()
    tip = next((line.split("\t")[0] for line in lines if line.endswith(f"\t{ref}")), None)
    if tip and objects.has(tip) and objects.descends(tip, commit):
        return tip
    ours = tip in _refs_of(objects, task).values()
    push(objects, remote, {ref: commit}, *[f"--force-with-lease={ref}:{tip}"] * ours)
    return commit


@failing_as(Reason.SETTLEMENT_FAILED, "back the work up")
def back_up(objects: Objects, remote: str, task: int) -> None:
    if refs := _refs_of(objects, task):
        push(objects, remote, refs)


def push(objects: Objects, remote: str, commits: Mapping[str, str], *options: str) -> None:
    """`commits` by the ref that each gets on the remote."""
    for commit in commits.values():
        lfs.upload(objects, remote, commit)
    plain = ("--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no")
    refspecs = [f"{commit}:{ref}" for ref, commit in commits.items()]
    objects.source.git.run("push", *plain, *options, "--", remote, *refspecs)


def _refs_of(objects: Objects, task: int) -> dict[str, str]:
    lines = objects.source.git.text(
        "for-each-ref", "--format=%(refname) %(objectname)", f"refs/heyaira/{task}/"
    )
    return dict(line.split() for line in lines.splitlines())
