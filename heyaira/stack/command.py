"""How one of the stack's programs is started."""

import pwd
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heyaira.stack.errors import StackError

# -E and -P: neither PYTHONPATH nor the current folder can put the user's own modules in place of ours.
PYTHON = (sys.executable, "-EP", "-m")


@dataclass(frozen=True)
class Command:
    argv: list[str]
    cwd: Path
    env: dict[str, str]
    owner: pwd.struct_passwd | None = None
    inherits: tuple[int, ...] = ()

    def start(self, output: int, *inherits: int) -> subprocess.Popen[bytes]:
        """In a session of its own, out of reach of the terminal's Ctrl-C."""
        return subprocess.Popen(
            self.argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=(*self.inherits, *inherits),
            start_new_session=True,
            **self._setting(),
        )

    def run(self, purpose: str, stdin: str = "") -> str:
        result: subprocess.CompletedProcess[str] = subprocess.run(
            self.argv, input=stdin, capture_output=True, text=True, errors="replace", **self._setting()
        )
        if result.returncode:
            cause = last_words(result.stderr) or f"exit code {result.returncode}"
            raise StackError(f"Could not {purpose}: {cause}")
        return result.stdout

    def _setting(self) -> dict[str, Any]:
        setting: dict[str, Any] = {"cwd": self.cwd, "env": self.env}
        if self.owner:
            setting |= {"user": self.owner.pw_uid, "group": self.owner.pw_gid, "extra_groups": []}
        return setting


def last_words(output: str) -> str:
    """Why a program gave up: its last lines, without a traceback's indented frames."""
    lines = output.rpartition("Traceback (most recent call last):")[2].splitlines()
    return " ".join([line for line in lines if line[:1].strip()][-3:])
