"""Looks for each command's program before any token is spent."""

from bridge.errors import Blocked
from bridge.sandbox.confinement import Confinement
from bridge.shell import INSTALLED, calls, programs_of
from workflow.protocol.contract import Contract, CriterionKind
from workflow.protocol.reasons import Reason


def require_programs(contract: Contract, confinement: Confinement) -> None:
    """Block with `missing_tool` if a command starts a program that is not there after setup."""
    for criterion in contract.criteria_of(CriterionKind.COMMAND):
        command = criterion.command or ""
        if (hidden := confinement.hidden_from(command)) and all(call.certain for call in calls(command)):
            raise Blocked(
                Reason.MISSING_TOOL,
                f"The command of '{criterion.id}' runs {hidden[0]}, which the sandbox hides. Name a file of "
                "the repository by its relative path; list any other under `read` in bridge.toml.",
            )
        for program in programs_of(command):
            if not confinement.which(program):
                installed = INSTALLED.search(program) and not program.startswith("/")
                lack = "the workspace's setup did not install" if installed else "this node does not have"
                raise Blocked(
                    Reason.MISSING_TOOL,
                    f"The command of '{criterion.id}' runs `{program}`, which {lack}.",
                )
