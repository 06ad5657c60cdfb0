"""Clearing what would hang or mislead Git out of a folder that an agent or a check has used."""

import os
import stat
from collections.abc import Container
from pathlib import Path
from uuid import uuid4


def clear_debris(root: Path, *, aside: Path | None = None, only: Container[str] | None = None) -> None:
    """Open locked folders and remove FIFOs and sockets: Git would wait for ever on a FIFO named .gitignore.

    With `only`, just those folders are entered. With `aside`, a nested repository's .git is moved
    there, so that its files count as files and not as a link to a commit that nobody else has.
    """
    if root.is_symlink() or not root.is_dir():
        root.unlink(missing_ok=True)
        root.mkdir()
    folders = [""]
    while folders:
        folder = folders.pop()
        location = f"{root}/{folder}"
        if not os.access(location, os.R_OK | os.W_OK | os.X_OK):
            allow(Path(location), stat.S_IRWXU)
        for entry in list(os.scandir(location)):
            if entry.name == ".git":
                if folder and aside:
                    allow(Path(entry.path), stat.S_IRWXU)
                    Path(entry.path).rename(aside / f"nested-{uuid4().hex}")
            elif entry.is_file(follow_symlinks=False):
                continue
            elif entry.is_dir(follow_symlinks=False):
                if only is None or folder + entry.name in only:
                    folders.append(f"{folder}{entry.name}/")
            elif not entry.is_symlink():
                Path(entry.path).unlink()


def allow(path: Path, permissions: int) -> None:
    mode = path.lstat().st_mode
    if not stat.S_ISLNK(mode) and mode & permissions != permissions:
        path.chmod(stat.S_IMODE(mode) | permissions)
