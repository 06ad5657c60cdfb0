"""Which runtime a name means, and whether it is ready on this node."""

from collections.abc import Mapping

from bridge.errors import Blocked
from bridge.policy.schema import Runtime
from bridge.runtimes.agent import Agent, AgentSettings
from bridge.runtimes.profile import ReadBase
from bridge.runtimes.program import Program
from bridge.sandbox.confinement import Confinement
from workflow.protocol.node import Assignment, RuntimeReport
from workflow.protocol.reasons import Reason


def prepare_agent(
    assignment: Assignment, settings: AgentSettings, confinement: Confinement, read_base: ReadBase
) -> Agent:
    """The assignment's worker or verifier, ready to run. Raises `Blocked` before a token is spent."""
    if not settings.runtime.command:
        raise Blocked(Reason.MISSING_TOOL, "The runtime has no command.")
    return Program(assignment, settings, confinement, read_base)


def runtime_report(name: str, runtime: Runtime, environ: Mapping[str, str]) -> RuntimeReport:
    """Looks at files only: it starts no process."""
    problem = "" if runtime.command else "The runtime has no command."
    return RuntimeReport(name=name, ready=not problem, problem=problem, command_digest=runtime.command_digest)
