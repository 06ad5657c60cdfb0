"""The user's repository, or the Bridge's bare copy of a `url` workspace: where refs and objects live."""

import os
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from bridge.errors import Blocked
from bridge.home import sync
from bridge.repository.program import Git, GitFailed, complaint
from bridge.repository.standing import Standing
from workflow.protocol.reasons import Reason
from workflow.protocol.schema import digest_of_bytes

_NEVER_WORK = b"__pycache__/\n.DS_Store"
_JUST_FETCH = ("--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")


class Source:
    """Commands here read the user's own configuration, which is trusted, and touch no work tree."""

    def __init__(self, location: Path | str, state: Path) -> None:
        state.mkdir(parents=True, exist_ok=True)
        self.state = state
        self.url = location if isinstance(location, str) else None
        self.path = (
            location.resolve() if isinstance(location, Path) else _cloned(location, state / "clone.git")
        )
        self.git = self.git_in(self.path)
        facts = (
            "--show-object-format",
            "--is-bare-repository",
            "--path-format=absolute",
            "--git-common-dir",
            "--git-dir",
        )
        found = self.git.attempt("rev-parse", *facts) if self.path.is_dir() else None
        if not found or found.returncode:
            problem = complaint(found.stderr) if found else "there is no such folder"
            raise GitFailed(f"{self.path} is not the root of a usable Git repository: {problem}")
        self.object_format, bare, common, own = os.fsdecode(found.stdout)[:-1].split("\n")
        self.git_dir = Path(common)
        self.objects = self.git_dir / "objects"
        self._own_tree = {} if bare == "true" else {Path(own): self.path}
        self._read_once = [f"{common}/{name}" for name in ("config", "objects/pack")]
        by_name = self.git.using(GIT_DIR=own)  # A standing command's own folder would follow a move.
        self._names = Standing(by_name, self.edition, "cat-file", "--batch-check=%(objectname)")
        self._refs = Standing(by_name, self.edition, "update-ref", "--no-deref", "-z", "--stdin")
        self._config: tuple[int, dict[str, str]] | None = None
        self._fetching = threading.Lock()
        self.complete = lru_cache(maxsize=64)(self._complete)

    @staticmethod
    def git_in(tree: Path) -> Git:
        # The ceiling keeps a folder whose .git is gone from becoming the repository around it.
        return Git(tree).using(GIT_CEILING_DIRECTORIES=tree.parent)

    def edition(self) -> object:
        """Changes with what a running Git reads only once: the configuration and the list of packs."""
        with suppress(FileNotFoundError):  # Git itself has the better words for what that means.
            return [(status.st_ino, status.st_ctime_ns) for status in map(os.stat, self._read_once)]
        return None

    @property
    def config(self) -> dict[str, str]:
        changed_at = (self.git_dir / "config").stat().st_mtime_ns
        if self._config is None or self._config[0] != changed_at:
            pairs = (record.partition("\n") for record in self.git.records("config", "--list", "-z"))
            self._config = changed_at, {key: value for key, _, value in pairs}
        return self._config[1]

    @property
    def promisor(self) -> str | None:
        """The remote from which a partial clone gets what it lacks."""
        remotes = (key[7:-9] for key, on in self.config.items() if key.endswith(".promisor") and on == "true")
        return next(remotes, self.config.get("extensions.partialclone"))

    def refresh(self) -> None:
        """Learn where a `url` workspace's branches are now."""
        if self.url:
            with self._fetching:
                refspecs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
                self.git.run("fetch", *_JUST_FETCH, "--prune", "origin", *refspecs)

    def tidy(self) -> None:
        """Nobody else packs the copy of a `url` workspace. The user's own repository is theirs to pack."""
        if self.url:
            self.git.configured({"gc.auto": "6700", "gc.autoDetach": "false"}).run("gc", "--auto", "--quiet")

    def fetch(self, remote: str, commit: str) -> None:
        """Get a commit if that remote has it."""
        self.git.attempt("fetch", *_JUST_FETCH, "--", remote, commit)

    def _complete(self, commit: str) -> None:
        """Get the trees, then the files, that a partial clone lacks of one commit."""
        for _ in range(2 if (remote := self.promisor) else 0):
            listing = self.git.text(
                "rev-list", "--objects", "--no-object-names", "--missing=print", "--no-walk", commit
            )
            if missing := "".join(f"{line[1:]}\n" for line in listing.splitlines() if line.startswith("?")):
                git = self.git.configured({"fetch.negotiationAlgorithm": "noop"})
                git.run(
                    "fetch",
                    *_JUST_FETCH,
                    "--filter=blob:none",
                    "--stdin",
                    str(remote),
                    stdin=missing.encode(),
                )

    def head_branch(self) -> str | None:
        """The branch that is checked out; for a `url`, the remote's default."""
        if self.url:
            words = self.git.text("ls-remote", "--symref", "origin", "HEAD").split()
            ref = words[1] if words[:1] == ["ref:"] else ""
        else:
            ref = self.git.text("symbolic-ref", "--quiet", "HEAD", accept=(0, 1))
        return ref.removeprefix("refs/heads/") or None

    def find(self, name: str | None) -> str | None:
        """The commit that a branch, tag or id names now. None stands for the workspace's HEAD."""
        name = name or "HEAD"
        if not self.url:
            return self.commit_at(name)
        branch = self.head_branch() if name == "HEAD" else name.removeprefix("refs/heads/")
        return (branch and self.commit_at(f"refs/remotes/origin/{branch}")) or self.commit_at(name)

    def commit_at(self, ref: str) -> str | None:
        found = self._names.ask(f"{ref}^{{commit}}\n") if not {"\n", "\0"} & {*ref} else ""
        return found if found.isalnum() else None  # Else it is the name, and why that is no commit.

    def resolve(self, name: str | None) -> str:
        if commit := self.find(name):
            return commit
        problem = f"has no branch, tag or commit named '{name}'" if name else "has no commits yet"
        raise Blocked(Reason.PREPARATION_FAILED, f"The workspace {problem}.")

    def set_ref(self, ref: str, commit: str) -> None:
        self._update(ref, commit, "")
        self.make_durable(ref)

    def move_ref(self, ref: str, commit: str, old: str | None) -> None:
        """Only if it is at `old`; None stands for absent."""
        self._update(ref, commit, old or "0" * len(commit))

    def _update(self, ref: str, commit: str, old: str) -> None:
        self._refs.ask(f"start\0update {ref}\0{commit}\0{old}\0commit\0", "commit: ok\n")

    def make_durable(self, ref: str) -> None:
        """Git syncs a ref's content, but not the rename that gives it its name."""
        folder = (self.git_dir / ref).parent
        sync(folder if folder.is_dir() else self.git_dir)

    def work_trees(self) -> dict[Path, Path]:
        """Each work tree's folder, by its own git dir."""
        trees = {self.git_dir: self.git_dir.parent} if self.git_dir.name == ".git" else {}
        for pointer in self.git_dir.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                trees[pointer.parent] = (pointer.parent / os.fsdecode(pointer.read_bytes()).strip()).parent
        return trees | self._own_tree

    def checked_out(self, branch: str) -> list[Path]:
        """The work trees that are on this branch, or in the middle of rebasing or bisecting it."""
        if "extensions.refstorage" in self.config:  # Refs are not files there.
            listing = self.git.text("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
            return [Path(line) for line in listing.splitlines() if line]
        meant = {os.fsencode(prefix + branch) for prefix in ("ref: refs/heads/", "refs/heads/", "")}
        files = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
        return [
            tree
            for git_dir, tree in self.work_trees().items()
            if any(content(git_dir / file).strip() in meant for file in files)
        ]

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
        return b"\n".join([_NEVER_WORK, content(personal), content(self.git_dir / "info/exclude"), b""])

    def shallow(self) -> bytes:
        return content(self.git_dir / "shallow")


def content(path: Path) -> bytes:
    """Of a file that Git treats as empty when it is absent."""
    return path.read_bytes() if path.is_file() else b""


def state_name(location: Path | str) -> str:
    return digest_of_bytes(ascii(str(location)).encode())[-16:]


def _cloned(url: str, clone: Path) -> Path:
    if not clone.exists():
        unfinished = clone.with_suffix(".new")
        git = Git(clone.parent)
        git.run("init", "--quiet", "--bare", "--template=", unfinished)
        unfinished.rename(clone)
    Git(clone).using(GIT_DIR=clone).run("config", "--", "remote.origin.url", url)
    return clone
