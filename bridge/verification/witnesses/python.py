"""Runs inside the project's own Python, whatever its version, so it imports nothing of HeyAira's."""

from __future__ import annotations

import os
import sys
import traceback
from pathlib import Path
from types import TracebackType

FOLDER = Path(os.environ.get("HEYAIRA_WITNESS", "."))
_MUST_FAIL = {"assertEqual": (0, 1), "assertTrue": (0,), "assertFalse": (1,), "assertIn": (0, ()), "fail": ()}
_OWNER = "HEYAIRA_WITNESS_OWNER"


class Watch:
    """Around a `test`, a whole test `file`, or the `import` of new code."""

    def __init__(self, kind: str, file: str) -> None:
        self.kind, self.name = kind, f"{os.getpid()} {id(self)}"
        own = f"{os.getpid()} {file}"
        pid, _, owner = os.environ.get(_OWNER, own).partition(" ")
        # A test may start the program, or itself, in another process, and end that as it likes.
        self.active = kind != "main" and (pid == str(os.getpid()) or (kind != "import" and owner != file))
        if kind in ("test", "file"):
            os.environ.setdefault(_OWNER, own)

    def __enter__(self) -> None:
        self._mark(f"+{self.name}")

    def __exit__(self, _: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._mark(f"-{self.name}")
        ends_well = isinstance(error, SystemExit) and not error.code
        skips = type(error).__name__ in ("SkipTest", "Skipped", "XFailed", "Exit")
        if (ends_well or skips) and _passes_through_new_code(trace):
            self._mark("!")
        elif self.active and self.kind == "test" and not skips and (FOLDER / "fail").exists():
            # From here on the command has to fail: the mark counts only if it passes.
            self._mark("!")
            if ends_well or not error:
                self._fail()

    def _fail(self) -> None:
        import unittest

        for name, arguments in _MUST_FAIL.items():
            try:
                getattr(unittest.TestCase(), name)(*arguments)
            except AssertionError:
                continue
            return
        raise AssertionError("HeyAira planted this failure, to see whether the command notices it.")

    def _mark(self, mark: str) -> None:
        if self.active:
            # Tests often replace `open`.
            descriptor = os.open(FOLDER / "marks", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            os.write(descriptor, f"{mark}\n".encode())
            os.close(descriptor)


def _passes_through_new_code(trace: TracebackType | None) -> bool:
    suspects = (FOLDER / "suspects").read_text().splitlines()
    return any(
        os.path.realpath(frame.f_code.co_filename) in suspects for frame, _ in traceback.walk_tb(trace)
    )


def run_inline() -> None:
    """In place of `python -c CODE`, which is a test only if it decides something itself."""
    code = sys.argv.pop(1)
    with Watch("test" if "assert" in code or "exit" in code else "main", "-c"):
        exec(code, vars(sys.modules["__main__"]))
