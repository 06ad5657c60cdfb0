"""Making a workspace's checkouts, and finding those that a dead Bridge left."""

import json
import shutil
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from uuid import uuid4

from bridge.repository import lfs, submodules
from bridge.repository.ahead import Ahead, Wish
from bridge.repository.attributes import NO_CONVERSION
from bridge.repository.checkout import Checkout, Record, control_git
from bridge.repository.history import Histories
from bridge.repository.objects import SUBMODULE, Objects
from bridge.repository.program import GitFailed, failing_as, meanwhile
from bridge.repository.source import Source, state_name
from bridge.repository.spares import Spares
from bridge.repository.trash import Trash
from workflow.protocol import limits
from workflow.protocol.reasons import Reason

TREE, CONTROL, RECORD = "checkout", "control", "record.json"


class Checkouts:
    def __init__(self, objects: Objects, state: Path) -> None:
        self._objects, self._state = objects, state
        self._folder = state / "checkouts"
        self._folder.mkdir(exist_ok=True)
        self._trash = Trash(state / "trash")
        self._histories = Histories(objects, state / "histories", self._trash)
        self._spares = Spares(state / "spares", self._trash, self._write_spare, self._refresh_spare)
        self._ahead = Ahead(state / "ahead", self._trash, self._write_expected, self._histories.take_back)
        self._last_base: str | None = None
        self._submodules: dict[Path | str, Checkouts] = {}
        self._lock = threading.Lock()
        self._download = lru_cache(maxsize=16)(partial(lfs.download, objects.source))

    @failing_as(Reason.PREPARATION_FAILED, "make a checkout")
    def make(self, name: str, commit: str, base: str) -> Checkout:
        """A fresh checkout of `commit`, which is `base` or descends from it. `name` is a unique file name.

        Only the base's .gitattributes decide how files are written and read back.
        """
        folder, self._last_base = self._folder / name, base
        self._trash.take(folder)
        try:
            wish = self._wish(commit, base)
            history = self._ahead.take(wish, folder) or self._write_whole(folder, wish)
            checkout = self._finish(folder / TREE, folder / CONTROL, commit, base, history)
        except BaseException:
            self._trash.take(folder)
            raise
        checkout.on_discard.append(partial(self._trash.take, folder))
        return checkout

    def expect(self, commit: str, base: str) -> None:
        """Begin on a checkout that `make` is likely to be asked for soon."""
        with suppress(OSError, RuntimeError):  # A guess fails nothing, even where no thread can start.
            self._ahead.begin(self._wish(commit, base))

    def expect_next_task(self) -> None:
        """It often starts where the last one did."""
        if base := self._last_base:
            self.expect(base, base)

    def names(self) -> list[str]:
        return sorted(folder.name for folder in self._folder.iterdir())

    @failing_as(Reason.SETTLEMENT_FAILED, "open the checkout again")
    def reopen(self, name: str) -> Checkout | None:
        """A checkout from before a restart, to freeze or discard. None if it was never finished."""
        checkout = self._reopen(self._folder / name / TREE, self._folder / name / CONTROL)
        if checkout:
            checkout.on_discard.append(partial(self.discard, name))
        return checkout

    def discard(self, name: str) -> None:
        self._trash.take(self._folder / name)

    def readable_from(self, base: str, ids: Iterable[str]) -> dict[str, int]:
        """The size of each of these objects that a checkout of `base` can read."""
        git_dir = self._state / f"probe-{uuid4().hex}"
        try:
            with self._histories.lent(git_dir, base, base) as git:
                answers = git.text("cat-file", "--batch-check", stdin="\n".join(ids).encode())
        finally:
            self._trash.take(git_dir)
        return {words[0]: int(words[2]) for words in map(str.split, answers.splitlines()) if len(words) == 3}

    def _wish(self, commit: str, base: str) -> Wish:
        return Wish(commit, base, self._objects.source.shallow())

    def _is_large(self, base: str) -> bool:
        return len(self._objects.files(base)) >= limits.SPARE_FROM_FILES

    def _write_expected(self, folder: Path, wish: Wish) -> Path | None:
        """A large base has its spares, and is too much to write on a guess."""
        large_base = wish.commit == wish.base and self._is_large(wish.base)
        return None if large_base else self._write_whole(folder, wish)

    def _write_whole(self, folder: Path, wish: Wish) -> Path:
        commit, base, held = wish.commit, wish.base, None
        if self._is_large(base):
            # A checkout of the base itself begins a task. One of another commit may be all that is wanted.
            conversions = self._objects.conversions(base)
            held = self._spares.take(folder, base, conversions, more_to_come=commit == base)
        return self._fill(folder / TREE, folder / CONTROL, commit, base, held)

    def _fill(self, tree: Path, control: Path, commit: str, base: str, held: str | None = None) -> Path:
        """The files and their .git. Returns the history that it borrows. `held` is there already."""
        config = lfs.FILTER * (lfs.ATTRIBUTE in self._objects.conversions(base))
        with ExitStack() as on_failure:
            with meanwhile(partial(self._write, tree, control, commit, base, held)):
                history = self._histories.lend(tree / ".git", commit, base, config)
                on_failure.callback(self._histories.take_back, history)
            shutil.copy2(control / "index", tree / ".git/index")
            on_failure.pop_all()
        return history

    def _finish(self, tree: Path, control: Path, commit: str, base: str, history: Path) -> Checkout:
        """What the user's excludes and submodules decide is never done ahead."""
        objects = self._objects
        links = [path for path, entry in objects.files(commit).items() if entry.mode == SUBMODULE]
        checkout = Checkout(objects, self._histories, tree, control, Record(commit, base, links), [history])
        checkout.on_discard.append(partial(self._histories.take_back, history))
        try:
            excludes = objects.source.excludes()
            for git_dir in (control, tree / ".git"):
                (git_dir / "info/exclude").write_bytes(excludes)
            for number, path in enumerate(links):
                self._fill_submodule(checkout, path, control / f"submodule-{number}")
            if links:
                checkout.shield_submodules(links)
            (control / RECORD).write_text(json.dumps(asdict(checkout.record)))
        except BaseException:
            checkout.discard()
            raise
        return checkout

    def _write(self, tree: Path, control: Path, commit: str, base: str, held: str | None = None) -> None:
        conversions = self._objects.conversions(base)
        tree.mkdir(parents=True, exist_ok=True)
        self._objects.private(control, commit)
        (control / "info/attributes").write_text(NO_CONVERSION + conversions)
        git = control_git(self._objects, tree, control, base)
        if lfs.ATTRIBUTE in conversions:
            self._download(base)
        if held is None:
            git.run("read-tree", "--reset", "-u", commit)
        elif held != commit:
            git.run("read-tree", "-m", "-u", held, commit)

    def _write_spare(self, folder: Path, commit: str) -> None:
        self._write(folder / TREE, folder / CONTROL, commit, commit)

    def _refresh_spare(self, folder: Path, commit: str) -> None:
        git = control_git(self._objects, folder / TREE, folder / CONTROL, commit)
        git.run("update-index", "-q", "--refresh", "--force-write-index")

    def _fill_submodule(self, checkout: Checkout, path: str, control: Path) -> None:
        if not (inner := self._of_submodule(checkout.record.base, path)):
            return
        commit = self._objects.files(checkout.commit)[path].id
        at_base = self._objects.files(checkout.record.base).get(path)
        base = at_base.id if at_base and at_base.mode == SUBMODULE else commit
        for needed in {commit, base}:
            if not inner._objects.has(needed):
                inner._objects.source.refresh()
                inner._objects.source.fetch("origin", needed)
                if not inner._objects.has(needed):
                    raise GitFailed(f"submodule {path} and its remote lack the commit {needed[:12]}")
        where = checkout.path / path, control, commit, base
        filled = checkout.submodules[path] = inner._finish(*where, inner._fill(*where))
        checkout.readable += filled.readable
        checkout.on_discard.append(filled.discard)

    def _of_submodule(self, base: str, path: str) -> "Checkouts | None":
        location = submodules.locate(self._objects, base, path)
        with self._lock:
            if location and location not in self._submodules:
                state = self._state / "submodules" / state_name(location)
                self._submodules[location] = Checkouts(Objects(Source(location, state), state / "git"), state)
            return self._submodules[location] if location else None

    def _reopen(self, tree: Path, control: Path) -> Checkout | None:
        try:
            record = Record(**json.loads((control / RECORD).read_bytes()))
        except (FileNotFoundError, ValueError):
            return None
        checkout = Checkout(self._objects, self._histories, tree, control, record)
        # The Bridge may have died in the middle of a freeze.
        for stale in ("index", "index.lock"):
            (control / stale).unlink(missing_ok=True)
        self._objects.bound_to(control).run("read-tree", record.commit)
        for number, path in enumerate(record.links):
            inner = self._of_submodule(record.base, path)
            if inner and (found := inner._reopen(tree / path, control / f"submodule-{number}")):
                checkout.submodules[path] = found
        if record.links and tree.is_dir():
            checkout.shield_submodules(record.links)
        return checkout
