"""Judging a candidate: its commands, the built-in criteria, and the verifier agent's report."""

from bridge.verification.attempt import verify
from bridge.verification.programs import require_programs
from bridge.verification.trees import guarded_edits
from bridge.verification.trials import Run, run_commands

__all__ = ["Run", "guarded_edits", "require_programs", "run_commands", "verify"]
