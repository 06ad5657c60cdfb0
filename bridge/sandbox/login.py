"""Lending an account's login to its agent, and nothing else of that account's folder."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bridge.home import write_privately
from bridge.sandbox.copied import secrets_in_file
from bridge.supervision.masking import Secrets
from workflow.protocol import limits


@contextmanager
def lend_login(login: Path, link: Path, secrets: Secrets) -> Iterator[list[Path]]:
    """Link a JSON login file into the agent's own settings folder. Yields the paths for `Access.write`.

    A token refreshed in place reaches the account at once. One that the CLI saved by replacing the
    link is copied back when the block ends. To any other command the link leads nowhere.
    """
    if not login.is_file():
        yield []
        return
    login = login.resolve()
    lent = login.read_bytes()
    secrets.add(secrets_in_file(login))
    link.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(link.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.symlink(login, link.name, dir_fd=folder)
        yield [login]
    finally:
        with suppress(OSError, ValueError, RecursionError):
            refreshed = _read_plain_file(link.name, folder)
            # A login that changed meanwhile is newer than ours, or was the user's own act.
            if isinstance(json.loads(refreshed), dict) and login.read_bytes() == lent:
                write_privately(login, refreshed.decode())
        with suppress(OSError):
            secrets.add(secrets_in_file(login))
            os.unlink(link.name, dir_fd=folder)
        os.close(folder)


def _read_plain_file(name: str, folder: int) -> bytes:
    """The agent could have put a link or a pipe there."""
    with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
        return file.read(limits.REPORT_FILE_BYTES) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""
