"""The Git repository in which a command was typed."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from workflow.protocol.errors import BadInput, HeyAiraError


class GitRefused(HeyAiraError):
    code = "git_refused"


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        ran = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, env=_environment())
    except FileNotFoundError:
        raise BadInput("Git is not installed, or not on PATH.") from None
    if ran.returncode:
        raise GitRefused(f"Git says: {os.fsdecode(ran.stderr).strip()}")
    return os.fsdecode(ran.stdout).removesuffix("\n")


def _environment() -> dict[str, str]:
    # Inside a Git hook these would point at another repository than the folder's.
    pointers = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    return {name: value for name, value in os.environ.items() if name not in pointers} | {"LC_ALL": "C"}


@dataclass(frozen=True)
class Repository:
    root: Path
    workdir: str = "."
    """The folder in which the command was typed, from the root."""

    @classmethod
    def here(cls) -> Self | None:
        try:
            root = Path(git(Path.cwd(), "rev-parse", "--show-toplevel")).resolve()
        except GitRefused as error:
            if "not a git repository" in error.message:
                return None
            raise
        return cls(root, Path.cwd().resolve().relative_to(root).as_posix())

    def find(self, name: str) -> str | None:
        """The id of the object that `name` names."""
        try:
            return git(self.root, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
        except GitRefused:
            return None

    def commit(self, ref: str) -> str:
        if commit := self.find(f"{ref}^{{commit}}"):
            return commit
        if ref == "HEAD":
            raise BadInput(f"{self.root} has no commits yet. Commit something first.")
        raise BadInput(f"'{ref}' is no branch, tag or commit of {self.root}.", field="base")

    def uncommitted(self) -> list[str]:
        listing = git(self.root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
        return [entry[3:] for entry in listing.split("\0") if entry]

    def from_root(self, typed: str) -> str:
        """A path as typed in the working folder."""
        return Path(os.path.relpath(self.root / self.workdir / typed, self.root)).as_posix()

    def globs_from_root(self, typed: str) -> list[str]:
        """Typed in a subfolder, an anchored pattern may start there or at the root. Both are covered."""
        negation, pattern = ("!", typed[1:]) if typed.startswith("!") else ("", typed)
        if "/" not in pattern.rstrip("/"):
            return [typed]
        slash = "/" * pattern.endswith("/")
        if pattern.startswith(("./", "../")):
            return [f"{negation}/{self.from_root(pattern)}{slash}"]
        if self.workdir == ".":
            return [typed]
        return [typed, f"{negation}{PurePosixPath(self.workdir, pattern.lstrip('/'))}{slash}"]
