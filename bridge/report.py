"""What the node tells its server about itself: names and digests, never paths or commands."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from bridge.home import BridgeHome
from bridge.link import Link
from bridge.policy.schema import BUILT_IN_RUNTIMES, Policy
from bridge.runtimes import runtime_report
from bridge.sandbox.probe import Sandbox, find_sandbox
from bridge.supervision.clock import now
from workflow.protocol import limits
from workflow.protocol.events import SandboxKind
from workflow.protocol.node import NodeReport, ReportTaken, WorkspaceReport

_VERSION = version("heyaira")
_probing = threading.Lock()
_found: tuple[Sandbox, float] | None = None


def node_sandbox() -> Sandbox:
    """Proved once. One that does not work is tried again now and then, since it may have been mended."""
    global _found
    with _probing:
        if _found is None or (_found[0].problem and now() > _found[1] + limits.SANDBOX_RETRY_SECONDS):
            _found = find_sandbox(), now()
        return _found[0]


def node_report(
    policy: Policy, sandbox: SandboxKind, problem: str, environment: Mapping[str, str]
) -> NodeReport:
    workspaces = [
        WorkspaceReport(
            name=name,
            project=workspace.project,
            runtimes=workspace.runtimes,
            accounts=workspace.accounts,
            sandboxed=workspace.sandbox != "none" and sandbox is not SandboxKind.NONE,
            settings_digest=workspace.settings_digest,
        )
        for name, workspace in policy.workspaces.items()
    ]
    names = dict.fromkeys([*BUILT_IN_RUNTIMES, *policy.runtimes])
    return NodeReport(
        version=_VERSION,
        slots=policy.slots,
        sandbox=sandbox,
        sandbox_problem=problem,
        workspaces=workspaces,
        runtimes=[runtime_report(name, policy, environment) for name in names],
    )


def send_report(home: BridgeHome, link: Link, report: NodeReport) -> None:
    """Hold the policy's lock from reading the policy until this returns."""
    last = last_report(home)
    behind = last.number if last else 0
    while True:
        report = report.model_copy(update={"number": behind + 1})
        # Refused for a number that this node has no record of, such as one whose reply was lost.
        if not (behind := link.call("report", report, ReportTaken).behind or 0):
            break
    with suppress(OSError):
        _last_sent(home).write_text(report.model_dump_json(), encoding="utf-8")


def last_report(home: BridgeHome) -> NodeReport | None:
    try:
        return NodeReport.model_validate_json(_last_sent(home).read_bytes())
    except (OSError, ValueError):
        return None


def _last_sent(home: BridgeHome) -> Path:
    return home.state / "report.json"
