"""The next claim's key. It outlasts the Bridge, so a claim whose reply was lost is found again."""

import os
from contextlib import suppress
from pathlib import Path
from uuid import UUID, uuid4


class ClaimKey:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self.value = UUID(path.read_text(encoding="ascii"))
        except (OSError, ValueError):
            self.renew()

    def renew(self) -> None:
        self.value = uuid4()
        # In place, which needs no free space: a node with a full disk must still claim, to say so.
        with suppress(OSError), open(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", 0) as file:  # noqa: PTH123
            file.write(str(self.value).encode())
            os.fsync(file)
