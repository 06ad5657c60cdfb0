"""Runs a receipt's commands again, on a machine that need not be a node."""

import os
import tempfile
from pathlib import Path
from uuid import uuid4

from bridge.attempts.bench import Bench
from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.policy.grant import Grant
from bridge.policy.schema import Policy, Workspace
from bridge.supervision.log import AttemptLog
from bridge.supervision.stop import Stop
from bridge.verification.trials import Run, run_commands
from workflow.protocol.contract import Contract
from workflow.protocol.errors import BadInput
from workflow.protocol.phases import Purpose


def rerun(contract: Contract, commit: str, workspace: Workspace) -> list[Run]:
    """As in verification: a fresh checkout in a sandbox. Nothing is left behind."""
    with tempfile.TemporaryDirectory(prefix="heyaira-rerun-", ignore_cleanup_errors=True) as folder:
        home = BridgeHome(Path(folder).resolve())
        checks = [criterion.command for criterion in contract.criteria if criterion.command]
        grant = Grant(Policy(), contract.workspace, workspace, os.environ, contract.policy, checks)
        log = AttemptLog(home.root / "logs", lambda event: None)
        bench = Bench(home, grant, contract, uuid4(), Purpose.VERIFY, log, Stop())
        try:
            return run_commands(bench, commit)
        except Blocked as error:
            raise BadInput(error.failure.detail, code=error.failure.reason) from None
