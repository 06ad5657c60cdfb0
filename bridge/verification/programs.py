"""Looks for each command's program before any token is spent."""

import os
import re
import shutil
from collections.abc import Iterator

from bridge.errors import Blocked
from bridge.sandbox.confinement import Confinement
from bridge.verification.shell import calls
from workflow.protocol.contract import Contract, CriterionKind
from workflow.protocol.reasons import Reason

_BUILT_INTO_SHELLS = """
    : [ [[ alias break command continue declare done echo esac exec exit false fi getopts hash kill let local
    popd printf pushd pwd read readonly return set shift shopt test times trap true type typeset ulimit umask
    unalias unset wait
""".split()  # noqa: SIM905
# Inside the repository, yet in no commit: only setup can put a program there.
INSTALLED = re.compile(r"(^|/)(\.?venv/bin|node_modules/\.bin)/")
_MAY_BRING_PROGRAMS = {".", "source", "eval", "export", "alias", "install", "sync"}


def require_programs(contract: Contract, confinement: Confinement) -> None:
    """Block with `missing_tool` if a command starts a program that is not there after setup."""
    start, search_path = confinement.cwd, confinement.variables["PATH"]
    folders = os.pathsep.join(str(start / folder) for folder in search_path.split(os.pathsep))
    for criterion in contract.criteria_of(CriterionKind.COMMAND):
        command = criterion.command or ""
        if (hidden := confinement.hidden_from(command)) and all(call.certain for call in calls(command)):
            raise Blocked(
                Reason.MISSING_TOOL,
                f"The command of '{criterion.id}' runs {hidden[0]}, which the sandbox hides. Name a file of "
                "the repository by its relative path; list any other under `read` in bridge.toml.",
            )
        for program in programs_of(command):
            if shutil.which(start / program if "/" in program else program, path=folders) is None:
                installed = INSTALLED.search(program) and not program.startswith("/")
                lack = "the workspace's setup did not install" if installed else "this node does not have"
                raise Blocked(
                    Reason.MISSING_TOOL,
                    f"The command of '{criterion.id}' runs `{program}`, which {lack}.",
                )


def programs_of(command: str) -> Iterator[str]:
    """The programs without which `command` cannot pass, and which no work on the repository can supply."""
    for earlier, call in enumerate(calls(command)):
        if not call.certain or any(variable.startswith("PATH=") for variable in call.variables):
            return
        program = call.words[0] if call.words else ":"
        # An earlier call may make the environment, as `python -m venv .venv` does.
        from_setup = not earlier and call.folder == "." and INSTALLED.search(program)
        in_repository = "/" in program and not program.startswith("/") and not from_setup
        if not (
            in_repository
            or set(program) & set("$`*?~")
            or program in (*_BUILT_INTO_SHELLS, *_MAY_BRING_PROGRAMS)
        ):
            yield program
        if _MAY_BRING_PROGRAMS.intersection(call.words):
            return
