"""Judging a candidate: its commands, the built-in criteria, and the verifier agent's report."""

from bridge.verification.attempt import verify
from bridge.verification.trees import guarded_edits

__all__ = ["guarded_edits", "verify"]
