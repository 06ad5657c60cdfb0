"""Deleting folders without making a task wait for it."""

import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from workflow.protocol import limits


class Trash:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self._room = threading.Semaphore(limits.DISCARDS_UNDER_WAY)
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
            _delete(path)
        else:
            self._delete_soon(doomed)

    def _delete_soon(self, path: Path) -> None:
        def delete() -> None:
            try:
                _delete(path)
            finally:
                self._room.release()

        self._room.acquire()
        threading.Thread(target=delete, name="trash", daemon=True).start()


def _delete(path: Path) -> None:
    # `rm` takes any depth, and keeps a large tree's worth of work away from the interpreter's lock.
    for command in (["nice", "rm", "-rf"], ["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        if os.path.lexists(path):
            with suppress(OSError):
                subprocess.run([*command, path], capture_output=True, check=False)
