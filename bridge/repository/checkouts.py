"""Making a workspace's checkouts, and finding those that a dead Bridge left."""

import shutil
from functools import lru_cache
from pathlib import Path

from bridge.repository.checkout import CONTROL, RECORD, TREE, Checkout, Record, control_git
from bridge.repository.history import Histories
from bridge.repository.objects import Objects
from bridge.repository.program import failing_as
from bridge.repository.rules import NO_CONVERSION, conversions, files_named
from bridge.repository.trash import Trash
from workflow.protocol.reasons import Reason


class Checkouts:
    def __init__(self, objects: Objects, state: Path) -> None:
        self._objects = objects
        self._folder = state / "checkouts"
        self._folder.mkdir(exist_ok=True)
        self._trash = Trash(state / "trash")
        self._histories = Histories(objects, state / "histories", self._trash)
        self._conversions = lru_cache(maxsize=16)(
            lambda base: conversions(files_named(objects, base, ".gitattributes"))
        )

    @failing_as(Reason.PREPARATION_FAILED, "make a checkout")
    def make(self, name: str, commit: str, base: str) -> Checkout:
        """A fresh checkout of `commit`, which is `base` or descends from it. `name` is a unique file name.

        Only the base's .gitattributes decide how files are written and read back.
        """
        folder = self._folder / name
        self._trash.take(folder)
        readable: list[Path] = []

        def discard() -> None:
            self._trash.take(folder)
            for history in readable:
                self._histories.take_back(history)

        try:
            rules = self._conversions(base)
            record = Record(commit=commit, base=base, shown=commit, converts=bool(rules))
            (folder / TREE).mkdir(parents=True)
            self._objects.private(folder / CONTROL, commit)
            (folder / CONTROL / "info/attributes").write_text(NO_CONVERSION + rules)
            control_git(self._objects, folder).run("read-tree", "--reset", "-u", commit)
            readable.append(self._histories.lend(folder / TREE / ".git", commit, base))
            excludes = self._objects.source.excludes()
            for git_dir in (folder / CONTROL, folder / TREE / ".git"):
                (git_dir / "info/exclude").write_bytes(excludes)
            shutil.copy2(folder / CONTROL / "index", folder / TREE / ".git/index")
            (folder / RECORD).write_text(record.model_dump_json())
        except BaseException:
            discard()
            raise
        return Checkout(self._objects, folder, record, readable, discard)

    def names(self) -> list[str]:
        return sorted(folder.name for folder in self._folder.iterdir())

    @failing_as(Reason.SETTLEMENT_FAILED, "open the checkout again")
    def reopen(self, name: str) -> Checkout | None:
        """A checkout from before a restart, to freeze or discard. None if it was never finished."""
        folder = self._folder / name
        try:
            record = Record.model_validate_json((folder / RECORD).read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        checkout = Checkout(self._objects, folder, record, [], lambda: self._trash.take(folder))
        # The Bridge may have died in the middle of a freeze.
        for stale in ("index", "index.lock"):
            (checkout.control / stale).unlink(missing_ok=True)
        self._objects.bound_to(checkout.control).run("read-tree", record.shown)
        return checkout

    def discard(self, name: str) -> None:
        self._trash.take(self._folder / name)
