"""Running the Bridge as a service of the user's own: systemd on Linux, launchd on macOS."""

import plistlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bridge.home import BridgeHome
from workflow.protocol import limits
from workflow.protocol.schema import digest_of_bytes

_STOP_SECONDS = limits.SHUTDOWN_SECONDS + 2 * limits.STOP_GRACE_SECONDS


@dataclass(frozen=True)
class Service:
    path: Path
    text: str
    start: list[list[str]]
    stop: list[list[str]]
    logs: str


def _name(home: BridgeHome) -> str:
    """Each home has its own service."""
    return f"heyaira-bridge-{digest_of_bytes(bytes(home.root))[-8:]}"


def systemd_service(
    home: BridgeHome, command: Sequence[str], variables: Mapping[str, str], config: Path
) -> Service:
    def quoted(word: str) -> str:
        for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\r", "\\r"), ("%", "%%")):
            word = word.replace(special, escaped)
        return f'"{word}"'

    unit = f"{_name(home)}.service"
    program, *arguments = command
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    lines = [
        "[Unit]",
        "Description=HeyAira Bridge",
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        f"ExecStart={' '.join(map(quoted, words))}",
        *(f"Environment={quoted(f'{name}={value}')}" for name, value in variables.items()),
        "Restart=always",
        "RestartSec=2",
        "# Exit 2 is a refusal, such as a revoked node, which starting again would not mend.",
        "RestartPreventExitStatus=2",
        "# TERM goes to the Bridge alone, which stops its agents and keeps their work.",
        "KillMode=mixed",
        "# A test that runs out of memory must not take the Bridge and its other tasks with it.",
        "OOMPolicy=continue",
        f"TimeoutStopSec={_STOP_SECONDS}",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    control = ["systemctl", "--user"]
    return Service(
        path=config / "systemd/user" / unit,
        text="\n".join(lines) + "\n",
        start=[[*control, "daemon-reload"], [*control, "enable", unit], [*control, "restart", unit]],
        stop=[[*control, "disable", "--now", unit]],
        logs=f"journalctl --user -u {unit}",
    )


def launchd_service(
    home: BridgeHome, command: Sequence[str], variables: Mapping[str, str], user: Path, uid: int
) -> Service:
    label, log = f"dev.{_name(home)}", home.state / "bridge.log"
    agent = {
        "Label": label,
        "ProgramArguments": list(command),
        "EnvironmentVariables": dict(variables),
        "RunAtLoad": True,
        "KeepAlive": True,
        "ExitTimeOut": _STOP_SECONDS,
        "ProcessType": "Interactive",
        "StandardErrorPath": str(log),
    }
    path = user / "Library/LaunchAgents" / f"{label}.plist"
    return Service(
        path=path,
        text=plistlib.dumps(agent).decode(),
        start=[["launchctl", "bootstrap", f"gui/{uid}", str(path)]],
        stop=[["launchctl", "bootout", f"gui/{uid}/{label}"]],
        logs=str(log),
    )
