"""What every runtime does: take a profile, run as worker or verifier, and give back facts and a report."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel, field_validator

from bridge.errors import Blocked
from bridge.policy.schema import Account, McpServer, Runtime
from bridge.prompts import Review
from bridge.runtimes.folder import AgentFolder
from bridge.runtimes.logins import secrets_by_name
from bridge.runtimes.mcp_servers import connection_to, require_handshakes
from bridge.runtimes.profile import Materials, ReadBase
from bridge.sandbox.confinement import Confinement
from bridge.sandbox.given import credentials_in_environment
from bridge.supervision.watch import Watch
from workflow.protocol.contract import ProfileSnapshot
from workflow.protocol.events import RunFacts
from workflow.protocol.node import Assignment
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason
from workflow.protocol.text import Excerpt

OnStart = Callable[[str], object]
"""Called once, with the session's id, at the agent's first sign of life."""


@dataclass(frozen=True)
class AgentSettings:
    """What the node's policy says of the names in a profile."""

    runtime: Runtime
    account: Account
    mcp_servers: Mapping[str, McpServer]
    environ: Mapping[str, str] = field(repr=False)
    """Unfiltered. Only what the account or an MCP server names is passed on."""


class WorkReport(BaseModel):
    summary: Excerpt = ""
    question: Excerpt | None = None

    @field_validator("summary", mode="before")
    @classmethod
    def _null_is_empty(cls, summary: object) -> object:
        return summary or ""

    @field_validator("question")
    @classmethod
    def _blank_is_none(cls, question: str | None) -> str | None:
        return (question or "").strip() or None


def profile_of(assignment: Assignment) -> ProfileSnapshot:
    contract = assignment.contract
    profile = contract.worker if assignment.purpose is Purpose.WORK else contract.verifier
    assert profile, "a contract without a verifier runs no agent to verify"
    return profile


class Agent(ABC):
    """Making one checks all that can be checked before a token is spent, and raises `Blocked`."""

    def __init__(
        self, assignment: Assignment, settings: AgentSettings, confinement: Confinement, read_base: ReadBase
    ) -> None:
        self.assignment, self.confinement = assignment, confinement
        self.profile = profile = profile_of(assignment)
        environ = settings.environ
        self.variables = {name: environ[name] for name in settings.account.env if name in environ}
        self.secrets = confinement.log.secrets
        self.secrets.add(secrets_by_name(self.variables), credentials_in_environment(self.variables))
        for tool in profile.tools:
            if not confinement.which(tool):
                raise Blocked(
                    Reason.MISSING_TOOL, f"Profile {profile.name} needs {tool}, which is not on PATH."
                )
        self.materials = Materials.read(profile, read_base)
        self.prepare(settings, read_base)
        self.servers = {
            name: connection_to(name, settings.mcp_servers, environ) for name in profile.mcp_servers
        }
        require_handshakes(self.servers, confinement)

    @abstractmethod
    def prepare(self, settings: AgentSettings, read_base: ReadBase) -> None: ...

    @abstractmethod
    def run(
        self, folder: AgentFolder, review: Review | None, on_start: OnStart
    ) -> tuple[RunFacts, bytes | None]:
        """The facts, and the report as JSON if the agent gave one."""

    def work(self, on_start: OnStart) -> tuple[RunFacts, WorkReport]:
        facts, data = self._run(None, on_start)
        try:
            return facts, WorkReport.model_validate(json.loads(self.secrets.mask_bytes(data or b"{}")))
        except (ValueError, RecursionError):
            self.confinement.log.note('The worker\'s report is not {"summary", "question"}; it was left out.')
            return facts, WorkReport()

    def verify(self, review: Review, on_start: OnStart) -> tuple[RunFacts, bytes | None]:
        """The report is neither validated nor masked here: a path that it cites may hold a masked word.

        One that is no plain file, or too large, is empty.
        """
        return self._run(review, on_start)

    def watch(self) -> Watch:
        allowed = self.assignment.contract.limits
        return Watch(total=allowed.max_seconds, idle=allowed.idle_seconds)

    def _run(self, review: Review | None, on_start: OnStart) -> tuple[RunFacts, bytes | None]:
        with AgentFolder(self.confinement.scratch.parent) as folder:
            facts, data = self.run(folder, review, on_start)
        if facts.failure:
            failure = facts.failure.model_copy(update={"detail": self.secrets.mask(facts.failure.detail)})
            facts = facts.model_copy(update={"failure": failure})
        return facts, data
