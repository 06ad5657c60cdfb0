"""The agents of a request: from the options, else from its file, else by habit."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

from bridge.policy.schema import BUILT_IN_RUNTIMES, Policy
from heyaira.cli.launch.agents import Agent, known_runtimes, only_installed
from heyaira.cli.launch.draft import Draft
from heyaira.cli.launch.last_run import recall
from heyaira.cli.launch.options import LaunchOptions
from heyaira.cli.launch.place import Place
from heyaira.cli.output import Json
from heyaira.cli.task_files import NO_VERIFIER
from workflow.protocol.errors import BadInput


@dataclass(frozen=True)
class Crew:
    worker: Agent | None
    verifier: Agent | None
    commands_alone: bool

    @classmethod
    def of(cls, options: LaunchOptions, place: Place, policy: Policy, draft: Draft) -> Self:
        commands_alone = options.verifier == NO_VERIFIER
        worker = Agent.chosen(options.agent, options.agent_command)
        verifier = None if commands_alone else Agent.chosen(options.verifier, options.verifier_command)
        if worker is None and draft.lacks_worker and place.repository:
            saved = recall(place.home, place.repository.root).agent
            last = Agent(**saved) if saved else None
            if place.local:
                worker = last or only_installed(policy)
            elif last and not last.command:
                worker = last
        if worker and worker.runtime not in BUILT_IN_RUNTIMES and draft.lacks_verifier and not commands_alone:
            verifier = verifier or worker  # Left to itself, the server asks no custom program to judge.
        crew = cls(worker, verifier, commands_alone)
        for agent in crew.agents if place.local else ():
            if not agent.command:
                require_known(agent.runtime, known_runtimes(policy))
        return crew

    @property
    def agents(self) -> list[Agent]:
        return [agent for agent in (self.worker, self.verifier) if agent]

    @property
    def dispatch(self) -> Json:
        roles = {"worker": self.worker, "verifier": self.verifier}
        named = {role: agent.profile for role, agent in roles.items() if agent}
        return named | ({"verifier": None} if self.commands_alone else {})


def require_known(name: str, known: list[str], kind: str = "runtime") -> None:
    if name not in known:
        near = get_close_matches(name.lower(), known, n=1)
        hint = f"Did you mean '{near[0]}'?" if near else f"Known: {', '.join(known)}."
        raise BadInput(f"Unknown {kind} '{name}'. {hint}", field="agent")
