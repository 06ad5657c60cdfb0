"""Running one of the owner's own programs, such as a hook or `gh`: supervised, but in no sandbox."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bridge.home import BridgeHome
from bridge.supervision.keeper import Command
from bridge.supervision.process import Exit, supervise
from bridge.supervision.stop import Stop
from bridge.supervision.watch import Watch
from workflow.protocol import limits


@dataclass(frozen=True)
class RanOutside:
    exit: Exit
    output: str
    errors: str


def run_outside(
    argv: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    stdin: bytes,
    home: BridgeHome,
    stop: Stop,
) -> RanOutside:
    def keep_tail(kept: bytearray, data: bytes) -> None:
        kept += data
        del kept[: -limits.FEEDBACK_BYTES]

    output, errors = bytearray(), bytearray()
    command = Command(argv, folder, environment, home.root, stdin)
    ended = supervise(
        command, Watch(limits.HOOK_SECONDS), stop, partial(keep_tail, output), partial(keep_tail, errors)
    )
    return RanOutside(ended, output.decode(errors="replace").strip(), errors.decode(errors="replace").strip())
