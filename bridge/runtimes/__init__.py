"""Agents: any program, and the built-in CLIs, as worker and as verifier."""

from bridge.runtimes.agent import Agent, AgentSettings, WorkReport
from bridge.runtimes.catalogue import folder_variables, prepare_agent, runtime_report

__all__ = ["Agent", "AgentSettings", "WorkReport", "folder_variables", "prepare_agent", "runtime_report"]
