"""Which sandbox this machine has, proved by trying it."""

import os
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from bridge import programs
from bridge.sandbox import bubblewrap, seatbelt
from bridge.sandbox.rules import Right, Rule, in_order
from bridge.supervision.keeper import Command
from bridge.supervision.process import supervise
from bridge.supervision.stop import Stop
from bridge.supervision.watch import Watch
from workflow.protocol import limits
from workflow.protocol.errors import HeyAiraError
from workflow.protocol.events import SandboxKind

_NAMESPACE_HINT = (
    " (this system may forbid unprivileged user namespaces; on Ubuntu, install bubblewrap and"
    " give it an AppArmor profile that allows `userns`)"
)
_TRIAL = "cat hidden/secret; echo > outside; echo > open/inside; true"


@dataclass(frozen=True)
class Sandbox:
    kind: SandboxKind
    program: Path = Path()
    problem: str = ""
    """Why no sandbox works here. Nothing runs under such a one."""

    def wrapper(self, rules: list[Rule], inner_sandbox: bool = False) -> list[str]:
        if self.kind is SandboxKind.BUBBLEWRAP:
            return bubblewrap.wrapper(self.program, in_order(rules), inner_sandbox)
        if self.kind is SandboxKind.SEATBELT:
            return seatbelt.wrapper(self.program, in_order(rules))
        return []

    def confine(self, command: Command, rules: list[Rule], inner_sandbox: bool = False) -> Command:
        wrapper = self.wrapper(rules, inner_sandbox)
        return replace(command, wrapper=wrapper, own_process_ids=self.kind is SandboxKind.BUBBLEWRAP)


NO_SANDBOX = Sandbox(SandboxKind.NONE)
"""For a policy that says `sandbox = "none"`."""


def find_sandbox() -> Sandbox:
    """A sandbox that was seen to deny a read and a write, or kind `none` with the problem."""
    if sys.platform == "darwin":
        return prove(Sandbox(SandboxKind.SEATBELT, seatbelt.PROGRAM))
    if installed := shutil.which("bwrap"):
        return prove(Sandbox(SandboxKind.BUBBLEWRAP, Path(installed).absolute()))
    try:
        return prove(Sandbox(SandboxKind.BUBBLEWRAP, programs.fetch("bubblewrap") / "bin/bwrap"))
    except HeyAiraError as error:
        return Sandbox(SandboxKind.NONE, problem=f"bubblewrap is not installed. {error.message}")


def prove(sandbox: Sandbox) -> Sandbox:
    try:
        with tempfile.TemporaryDirectory(prefix="heyaira-probe-") as folder:
            problem = _try(sandbox, Path(folder).resolve())
    except OSError as error:
        problem = f"could not be tried: {error}"
    return Sandbox(SandboxKind.NONE, problem=f"{sandbox.kind} {problem}") if problem else sandbox


def _try(sandbox: Sandbox, folder: Path) -> str:
    for name in ("hidden", "open"):
        (folder / name).mkdir()
    secret = os.urandom(8).hex()
    (folder / "hidden/secret").write_text(secret)
    rules = [Rule(folder / "hidden", Right.HIDE), Rule(folder / "open", Right.WRITE)]
    command = Command(["/bin/sh", "-c", _TRIAL], folder, {"PATH": os.environ.get("PATH", os.defpath)}, folder)
    output = bytearray()
    ended = supervise(sandbox.confine(command, rules), Watch(limits.PROBE_SECONDS), Stop(), output.extend)
    said = " ".join(output.decode(errors="replace").split())
    if not ended.succeeded:
        hint = _NAMESPACE_HINT * ("namespace" in said or "uid" in said)
        return f"does not start: {said or ended}{hint}"
    if secret in said:
        return "let a hidden file be read"
    if (folder / "outside").exists():
        return "let a file be written outside the checkout"
    return "" if (folder / "open/inside").exists() else f"let nothing be written: {said}"
