"""Clearing what would hang or mislead Git out of a folder that an agent or a check has used."""

import os
import stat
from collections.abc import Container
from pathlib import Path
from uuid import uuid4


def clear_debris(root: Path, *, aside: Path | None = None, only: Container[str] | None = None) -> list[str]:
    """Open locked folders and remove FIFOs and sockets: Git would wait for ever on a FIFO named .gitignore.

    With `only`, just those folders are entered. With `aside`, a nested repository's .git is moved
    there, so that its files count as files and not as a link to a commit that nobody else has.
    Returns the .gitignore files that it met.
    """
    make_folder(root)
    folders, ignore_files = [""], []
    while folders:
        folder = folders.pop()
        location = f"{root}/{folder}"
        allow(location, stat.S_IRWXU)
        for entry in list(os.scandir(location)):
            if entry.name == ".git":
                if folder and aside:
                    allow(entry.path, stat.S_IRWXU)
                    Path(entry.path).rename(aside / f"nested-{uuid4().hex}")
            elif entry.is_file(follow_symlinks=False):
                if entry.name == ".gitignore":
                    allow(entry.path, stat.S_IRUSR)
                    ignore_files.append(folder + entry.name)
            elif entry.is_dir(follow_symlinks=False):
                if only is None or folder + entry.name in only:
                    folders.append(f"{folder}{entry.name}/")
            elif not entry.is_symlink():
                Path(entry.path).unlink()
    return ignore_files


def make_folder(path: Path) -> None:
    """In place of a file or a symlink, if need be."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        path.mkdir()


def allow(path: Path | str, permissions: int) -> None:
    mode = os.lstat(path).st_mode
    if not stat.S_ISLNK(mode) and mode & permissions != permissions:
        Path(path).chmod(stat.S_IMODE(mode) | permissions)
