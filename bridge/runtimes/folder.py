"""A folder that the Bridge shares with an agent, who may turn any name in it into a link or a FIFO."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Self
from uuid import uuid4

from workflow.protocol import limits

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class AgentFolder:
    """Made for one run and removed after it, so that no setup or check ever sees it. Follows no link."""

    def __init__(self, parent: Path) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="agent-", dir=parent))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def write(self, name: str, data: bytes | str, mode: int = 0o600) -> Path:
        draft = uuid4().hex
        with self._parent_of(name, create=True) as folder:
            handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
            with os.fdopen(handle, "wb") as file:
                file.write(data.encode() if isinstance(data, str) else data)
            os.rename(draft, PurePosixPath(name).name, src_dir_fd=folder, dst_dir_fd=folder)
        return self.path / name

    def read(self, name: str) -> bytes:
        """Raises `OSError` unless `name` is a plain file within the limit."""
        with self.open(name) as file:
            data = file.read(limits.REPORT_FILE_BYTES + 1)
        if len(data) > limits.REPORT_FILE_BYTES:
            raise OSError(0, f"Larger than the limit REPORT_FILE_BYTES ({limits.REPORT_FILE_BYTES} bytes)")
        return data

    def open(self, name: str) -> BinaryIO:
        with self._parent_of(name) as folder:
            handle = os.open(PurePosixPath(name).name, os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(handle).st_mode):
            os.close(handle)
            raise OSError(0, "Not a plain file")
        return os.fdopen(handle, "rb")

    @contextmanager
    def _parent_of(self, name: str, create: bool = False) -> Iterator[int]:
        folder = os.open(self.path, _FOLDER)
        try:
            for part in PurePosixPath(name).parent.parts:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(part, 0o700, dir_fd=folder)
                folder, outer = os.open(part, _FOLDER, dir_fd=folder), folder
                os.close(outer)
            yield folder
        finally:
            os.close(folder)
