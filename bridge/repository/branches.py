"""Result branches: a convenience that never moves anything the user has touched."""

import itertools
import os
from pathlib import Path

from bridge.repository.program import GitFailed, failing_as
from bridge.repository.source import Source, content
from workflow.protocol.reasons import Reason

_NAME_TAKEN = (
    "already exists",
    "but expected",
    "exists; cannot create",
    "unable to resolve",
    "blocking reference",
)


class ResultBranches:
    """For each unfinished task, a file lists each branch that the Bridge moved, and to which commit."""

    def __init__(self, source: Source, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._source, self._folder = source, folder

    @failing_as(Reason.PREPARATION_FAILED, "move the result branch")
    def move(self, task: int, wanted: str, commit: str) -> str:
        """Point a branch at `commit` and name it: `wanted`, unless that is taken, moved or checked out."""
        moves = self._moves(task)
        for number in itertools.count(1):
            name = wanted if number == 1 else f"{wanted}-{number}"
            ours = {moved_to for branch, moved_to in moves if branch == name}
            current = self._source.commit_at(f"refs/heads/{name}") if ours else None
            if current == commit:
                return name
            if (current and current not in ours) or self._source.checked_out(name):
                continue
            # Recorded first: after a crash between the two steps the branch is still known as the Bridge's.
            with (self._folder / str(task)).open("a", encoding="utf-8") as record:
                record.write(f"{name} {commit}\n")
            try:
                self._source.move_ref(f"refs/heads/{name}", commit, current)
                return name
            except GitFailed as problem:
                if not any(sign in str(problem) for sign in _NAME_TAKEN):
                    raise
                if "exists; cannot create" in str(problem):  # A branch has the name of one of its folders.
                    wanted = wanted.replace("/", "-")
        raise AssertionError

    def remove(self, name: str, commit: str) -> None:
        """Delete a result branch if it is where the Bridge left it, and not checked out."""
        if not self._source.checked_out(name):
            self._source.git.attempt("update-ref", "--no-deref", "-d", f"refs/heads/{name}", commit)

    def forget(self, task: int) -> None:
        """The task is finished, so its branch will not be moved again."""
        (self._folder / str(task)).unlink(missing_ok=True)

    def _moves(self, task: int) -> list[tuple[str, str]]:
        lines = os.fsdecode(content(self._folder / str(task))).split("\n")[:-1]
        return [(name, commit) for name, _, commit in (line.partition(" ") for line in lines)]
