"""The user's repository, or the Bridge's bare copy of a `url` workspace: where refs and objects live."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from bridge.errors import Blocked
from bridge.repository.program import Git, GitFailed, complaint
from workflow.protocol.reasons import Reason


class Source:
    """Commands here read the user's own configuration, which is trusted, and touch no work tree."""

    def __init__(self, location: Path | str, state: Path) -> None:
        self.url = location if isinstance(location, str) else None
        self.path = (
            location.resolve() if isinstance(location, Path) else _cloned(location, state / "clone.git")
        )
        self._fetching = threading.Lock()
        # The ceiling keeps a workspace whose .git is gone from becoming the repository around it.
        found = (
            Git(self.path)
            .using(GIT_CEILING_DIRECTORIES=self.path.parent)
            .attempt("rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
        )
        if found.returncode:
            raise GitFailed(f"{self.path} is not a usable Git repository: {complaint(found.stderr)}")
        self.object_format, common = os.fsdecode(found.stdout)[:-1].split("\n", 1)
        self.git_dir = Path(common)
        self.objects = self.git_dir / "objects"
        self.git = Git(self.path).using(GIT_CEILING_DIRECTORIES=self.path.parent)
        self._config: tuple[int, dict[str, str]] | None = None

    @property
    def config(self) -> dict[str, str]:
        changed_at = (self.git_dir / "config").stat().st_mtime_ns
        if self._config is None or self._config[0] != changed_at:
            pairs = (record.partition("\n") for record in self.git.records("config", "--list", "-z"))
            self._config = changed_at, {key: value for key, _, value in pairs}
        return self._config[1]

    def refresh(self) -> None:
        """Learn where a `url` workspace's branches are now."""
        if self.url:
            with self._fetching:
                refspecs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
                self.git.run("fetch", "--quiet", "--prune", "origin", *refspecs, "+HEAD:refs/heyaira/HEAD")

    def find(self, name: str | None) -> str | None:
        """The commit that a branch, tag or id names now. None stands for the workspace's HEAD."""
        names = [name or "HEAD"]
        if self.url:
            names = ["refs/heyaira/HEAD"] if names == ["HEAD"] else [f"refs/remotes/origin/{name}", *names]
        return next((commit for each in names if (commit := self.commit_at(each))), None)

    def commit_at(self, ref: str) -> str | None:
        arguments = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return self.git.text(*arguments, accept=(0, 1)) or None

    def resolve(self, name: str | None) -> str:
        if commit := self.find(name):
            return commit
        problem = f"has no branch, tag or commit named '{name}'" if name else "has no commits yet"
        raise Blocked(Reason.PREPARATION_FAILED, f"The workspace {problem}.")

    def set_ref(self, ref: str, commit: str) -> None:
        self.git.run("update-ref", ref, commit)
        self.make_durable(ref)

    def make_durable(self, ref: str) -> None:
        """Git syncs a ref's content, but not the rename that gives it its name."""
        folder = (self.git_dir / ref).parent
        descriptor = os.open(folder if folder.is_dir() else self.git_dir, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def work_trees(self) -> dict[Path, Path]:
        """Each work tree's folder, by its own git dir."""
        trees = {self.git_dir: self.git_dir.parent} if self.git_dir.name == ".git" else {}
        for pointer in self.git_dir.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                trees[pointer.parent] = (pointer.parent / os.fsdecode(pointer.read_bytes()).strip()).parent
        return trees

    def places(self) -> list[Path]:
        """Every folder on this machine that is known to hold the repository's files or objects."""
        remotes = [
            url for key, url in self.config.items() if key.startswith("remote.") and key.endswith("url")
        ]
        near = [unquote(url[7:]) if url.startswith("file://") else url for url in remotes]
        folders = [self.path, self.git_dir, *self.work_trees().values()]
        folders += [self.path / os.path.expanduser(url) for url in near]  # noqa: PTH111
        folders += [
            self.objects / line
            for line in os.fsdecode(content(self.objects / "info/alternates")).splitlines()
        ]
        return sorted({folder.resolve() for folder in folders if folder.is_dir()})

    def excludes(self) -> bytes:
        """What the user ignores without saying so in the repository."""
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
        personal = self.path / Path(self.config.get("core.excludesfile") or usual).expanduser()
        return content(personal) + b"\n" + content(self.git_dir / "info/exclude") + b"\n"

    def shallow(self) -> bytes:
        return content(self.git_dir / "shallow")


def content(path: Path) -> bytes:
    """Of a file that Git treats as empty when it is absent."""
    return path.read_bytes() if path.is_file() else b""


def _cloned(url: str, clone: Path) -> Path:
    if not clone.exists():
        unfinished = clone.with_suffix(".new")
        git = Git(clone.parent)
        git.run("ls-remote", "--", url, "HEAD")
        git.run("init", "--quiet", "--bare", "--template=", unfinished)
        unfinished.rename(clone)
    Git(clone).using(GIT_DIR=clone).run("config", "remote.origin.url", url)
    return clone
