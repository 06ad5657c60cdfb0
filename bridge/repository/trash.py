"""Deleting folders without making a task wait for it."""

import os
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from workflow.protocol import limits

# A folder is given up just as its task's next step begins, and one `rm` is cheaper than several.
_GATHER_SECONDS = 0.5


class Trash:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self._changed = threading.Condition()
        self._doomed: list[Path] = []
        for left_over in list(folder.iterdir()):
            self._delete_soon(left_over)

    def take(self, path: Path) -> None:
        """The path is free at once. Waits only when deleting has fallen behind, which bounds the disk."""
        doomed = self._folder / uuid4().hex
        try:
            path.rename(doomed)
        except FileNotFoundError:
            return
        except OSError:  # On a full disk even a rename can fail.
            _delete([path])
        else:
            self._delete_soon(doomed)

    def _delete_soon(self, path: Path) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._doomed) < limits.DISCARDS_UNDER_WAY)
            if not self._doomed:  # First, because it can fail.
                threading.Thread(target=self._empty, name="trash", daemon=True).start()
            self._doomed.append(path)
            self._changed.notify_all()

    def _empty(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: 2 * len(self._doomed) >= limits.DISCARDS_UNDER_WAY, _GATHER_SECONDS
                )
                batch = list(self._doomed)
            _delete(batch)
            with self._changed:
                del self._doomed[: len(batch)]
                self._changed.notify_all()
                if not self._doomed:
                    return


def _delete(paths: Sequence[Path]) -> None:
    # `rm` takes any depth, and keeps a large tree's worth of work away from the interpreter's lock.
    for command in (["nice", "rm", "-rf"], ["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        if paths := list(filter(os.path.lexists, paths)):
            with suppress(OSError):
                subprocess.run([*command, *paths], capture_output=True, check=False)
