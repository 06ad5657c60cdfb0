"""All that the steps of one attempt share."""

from collections.abc import Callable
from dataclasses import dataclass

from bridge.attempts.bench import Bench
from bridge.runtimes import Agent, AgentSettings, prepare_agent
from bridge.runtimes.agent import profile_of
from bridge.sandbox.confinement import Confinement
from workflow.protocol.events import EventBody, Running
from workflow.protocol.node import Assignment


@dataclass
class AttemptContext(Bench):
    assignment: Assignment
    emit: Callable[[EventBody], None]
    """Never blocks. The runner sends `preparing` and `ended`."""

    def agent(self, confinement: Confinement) -> Agent:
        """This attempt's worker or verifier, ready to start. Blocks if anything it needs is missing."""
        profile, policy = profile_of(self.assignment), self.grant.policy
        account = policy.account(profile.runtime, profile.account)
        assert account
        settings = AgentSettings(
            policy.runtime(profile.runtime), account, policy.mcp_servers, self.grant.environment
        )
        return prepare_agent(self.assignment, settings, confinement, self._read_base)

    def agent_started(self, session_id: str) -> None:
        self.emit(Running(session_id=session_id))

    def _read_base(self, path: str) -> dict[str, bytes]:
        objects, base = self.repository.objects, self.contract.base
        real = objects.behind_link(base, path)
        names = [name for name in objects.files(base) if f"{name}/".startswith(f"{real}/")]
        files = {path + name.removeprefix(real): objects.behind_link(base, name) for name in names}
        return {name: data for name, file in files.items() if (data := objects.read(base, file)) is not None}
