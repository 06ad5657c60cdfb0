"""The branch that work is merged into: the one place where the Bridge changes the user's files."""

from bridge.errors import Blocked
from bridge.repository.objects import Objects
from bridge.repository.program import GitFailed, complaint
from bridge.repository.remotes import push
from workflow.protocol.reasons import Reason


class Target:
    def __init__(self, objects: Objects, name: str | None) -> None:
        self._objects, self._source = objects, objects.source
        found = name or self._source.head_branch()
        if not found:
            raise _refusal("The workspace is on no branch (a detached HEAD). Name one with --into.")
        self.name = found.removeprefix("refs/heads/")
        self._ref = f"refs/heads/{self.name}"

    def tip(self) -> str:
        self._source.refresh()
        if tip := self._source.commit_at(
            f"refs/remotes/origin/{self.name}" if self._source.url else self._ref
        ):
            return tip
        raise _refusal(f"The workspace has no branch named '{self.name}'.")

    def advance(self, tip: str, commit: str) -> bool:
        """Move the branch from `tip` on to `commit`, with its work tree. False if it has left `tip`."""
        if self.tip() != tip:
            return False
        try:
            self._move(tip, commit)
        except GitFailed:
            if self.tip() == tip:
                raise
            return self.tip() == commit
        return True

    def _move(self, tip: str, commit: str) -> None:
        if self._source.url:
            push(self._objects, "origin", {self._ref: commit})
            return
        trees = self._source.checked_out(self.name)
        if not trees:
            self._source.git.run("update-ref", "-m", "heyaira merge", self._ref, commit, tip)
        elif len(trees) > 1 or not trees[0].is_dir():
            raise _refusal(f"{self.name} is checked out in {trees[-1]}, a second or missing worktree.")
        else:
            git = self._source.git_in(trees[0]).using(GIT_REFLOG_ACTION="heyaira merge")
            if git.text("symbolic-ref", "--quiet", "HEAD", accept=(0, 1)) != self._ref:
                raise _refusal(f"{self.name} is being rebased or bisected in {trees[0]}. Finish that first.")
            git = git.configured({f"branch.{self.name}.mergeOptions": "", "submodule.recurse": "false"})
            careful = (
                "--ff-only",
                "--no-overwrite-ignore",
                "--no-autostash",
                "--no-verify-signatures",
                "--quiet",
            )
            result = git.attempt("merge", *careful, commit)
            problem = complaint(result.stderr)
            if "would be overwritten" in problem or "would lose untracked" in problem:
                files = [
                    line.strip()
                    for line in result.stderr.decode(errors="replace").split("\n")
                    if line[:1] == "\t"
                ]
                raise _refusal(
                    f"Merging would overwrite uncommitted work in {trees[0]}: {', '.join(files) or problem}. "
                    "Commit, stash or move it first."
                )
            if result.returncode:
                raise GitFailed(problem)
        self._source.make_durable(self._ref)


def _refusal(detail: str) -> Blocked:
    return Blocked(Reason.DEPENDENCY_CONFLICT, detail)
