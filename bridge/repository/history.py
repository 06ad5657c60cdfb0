"""The objects that a checkout may read: the history of its own commit, and nothing else.

A *history* is a read-only pack of all that one commit reaches. A checkout borrows one whose commit is
an ancestor of its base, and gets the rest as a small pack of its own. No store that two checkouts share
ever holds an object that is outside the history of either.
"""

import hashlib
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bridge.repository.objects import Objects
from bridge.repository.program import Git, lay_out, quoted
from bridge.repository.trash import Trash
from workflow.protocol import limits


class Histories:
    def __init__(self, objects: Objects, folder: Path, trash: Trash) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._objects, self._folder, self._trash = objects, folder, trash
        self._lock = threading.Lock()
        self._making = threading.Lock()
        self._borrowed: Counter[Path] = Counter()
        self._last: dict[tuple[str, str], Path] = {}

    def lend(self, git_dir: Path, commit: str, base: str, config: str = "") -> Path:
        """Make `git_dir` a repository at `commit`. It reads the returned folder, until `take_back`."""
        source = self._objects.source
        # A clone without old trees has no history to walk, so its checkouts begin at their base.
        treeless = (
            source.config.get(f"remote.{source.promisor}.partialclonefilter", "blob:").partition(":")[0]
            != "blob"
        )
        shallow = source.shallow() + f"{base}\n".encode() * treeless
        history = self._borrow(base, shallow)
        try:
            identity = "[user]\n\tname = HeyAira agent\n\temail = agent@heyaira.invalid\n"
            quiet = "[commit]\n\tgpgsign = false\n[tag]\n\tgpgsign = false\n[gc]\n\tauto = 0\n"
            plain = (
                "[core]\n\tbare = false\n\tautocrlf = false\n\tfsmonitor = false\n\thooksPath = .git/hooks\n"
            )
            lay_out(
                git_dir,
                self._objects.source.object_format,
                "ref: refs/heads/work",
                plain + identity + quiet + config,
            )
            for folder in ("refs/heads", "objects", "objects/info"):
                (git_dir / folder).mkdir(exist_ok=True)
            (git_dir / "refs/heads/work").write_text(f"{commit}\n")
            if commit != _tip(history):
                self._pack(git_dir / "objects", f"{commit}\n^{_tip(history)}\n", durable=False)
            (git_dir / "objects/info/alternates").write_text(f"{quoted(str(history))}\n")
            if shallow:
                (git_dir / "shallow").write_bytes(shallow)
        except BaseException:
            self.take_back(history)
            raise
        return history

    @contextmanager
    def lent(self, git_dir: Path, commit: str, base: str) -> Iterator[Git]:
        """For the Bridge's own use: Git that reads just what a checkout of `commit` can."""
        history = self.lend(git_dir, commit, base)
        try:
            yield self._objects.bound_to(git_dir).using(GIT_OBJECT_DIRECTORY=git_dir / "objects")
        finally:
            self.take_back(history)

    def take_back(self, history: Path) -> None:
        with self._lock:
            self._borrowed -= Counter([history])

    def _borrow(self, base: str, shallow: bytes) -> Path:
        depth = hashlib.sha256(shallow).hexdigest()[:8]
        with self._lock:
            if (history := self._last.get((base, depth))) and history.exists():
                self._borrowed[history] += 1
                return history
        with self._making:
            history = self._folder / f"{self._best_tip(base, depth)}-{depth}"
            if not history.exists():
                unfinished = self._folder / "unfinished"
                self._trash.take(unfinished)
                ends = f"--shallow {base}\n" * (base.encode() in shallow)
                self._pack(unfinished, f"{ends}{_tip(history)}\n", durable=True)
                unfinished.rename(history)
            os.utime(history)
            with self._lock:
                self._last = dict([*self._last.items()][-limits.HISTORIES_KEPT * 8 :]) | {
                    (base, depth): history
                }
                self._borrowed[history] += 1
                for old in self._newest_first("*")[limits.HISTORIES_KEPT :]:
                    if old not in self._borrowed:
                        self._trash.take(old)
        return history

    def _best_tip(self, base: str, depth: str) -> str:
        """The tip of a history that is close below `base`; else a fork point, which serves both branches."""
        tips = [tip for tip in map(_tip, self._newest_first(depth)) if self._objects.has(tip)]
        forks = [fork for tip in tips if (fork := self._objects.merge_base(tip, base))]
        most = f"--max-count={limits.HISTORY_LAG_COMMITS}"
        for fork in sorted(forks, key=lambda fork: fork not in tips):
            if (
                int(self._objects.git.text("rev-list", "--count", most, base, f"^{fork}"))
                < limits.HISTORY_LAG_COMMITS
            ):
                return fork
        return base

    def _newest_first(self, depth: str) -> list[Path]:
        return sorted(self._folder.glob(f"*-{depth}"), key=lambda path: -path.stat().st_mtime_ns)

    def _pack(self, store: Path, revisions: str, *, durable: bool) -> None:
        (store / "pack").mkdir(parents=True, exist_ok=True)
        borrowed = quoted(str(self._objects.source.objects))
        git = self._objects.git.using(GIT_OBJECT_DIRECTORY=store, GIT_ALTERNATE_OBJECT_DIRECTORIES=borrowed)
        git = git if durable else git.configured({"core.fsync": "none"})
        # A partial clone lacks old files. Deltas that exist are reused; more are not worth the time.
        options = (
            "--quiet",
            "--revs",
            "--missing=allow-any",
            "--delta-base-offset",
            "--window=0",
            "--compression=1",
        )
        git.run("pack-objects", *options, store / "pack/pack", stdin=revisions.encode())


def _tip(history: Path) -> str:
    return history.name.partition("-")[0]
