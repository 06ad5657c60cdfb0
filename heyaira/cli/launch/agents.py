"""Who works and who verifies."""

import re
import shutil
from dataclasses import dataclass
from textwrap import shorten
from typing import Self

from bridge.policy.allow import runtime_for
from bridge.policy.schema import BUILT_IN_RUNTIMES, Policy, Runtime
from heyaira.cli.output import Json
from workflow.protocol.contract import DEFAULT
from workflow.protocol.errors import BadInput
from workflow.protocol.requests import SaveProfile
from workflow.protocol.schema import digest_of, parse


@dataclass(frozen=True)
class Agent:
    runtime: str
    model: str = DEFAULT
    command: str | None = None

    @classmethod
    def chosen(cls, named: str | None, command: str | None) -> Self | None:
        if command:
            parse(Runtime, {"command": command})
            return cls(runtime_for(command), command=command)
        if not named:
            return None
        runtime, _, model = named.partition(":")
        agent = cls(runtime.strip(), model.strip() or DEFAULT)
        parse(SaveProfile, {"runtime": agent.runtime, "model": agent.model, "name": "any"})
        return agent

    def __str__(self) -> str:
        if self.command:
            return f"`{shorten(self.command, 40, placeholder=' …')}`"
        return self.runtime if self.model == DEFAULT else f"{self.runtime}:{self.model}"

    @property
    def profile(self) -> str:
        """A runtime's own name stands for its plain profile. Each model gets a profile of its own."""
        if self.model == DEFAULT:
            return self.runtime
        name = f"{self.runtime}@{self.model}"
        tidy = re.sub(r"[^\w.@+-]", "-", name)[:80]
        return name if tidy == name else f"{tidy}-{digest_of(name)[-8:]}"

    @property
    def own_profile(self) -> Json | None:
        fields = {"name": self.profile, "runtime": self.runtime, "model": self.model}
        return None if self.model == DEFAULT else fields


def known_runtimes(policy: Policy) -> list[str]:
    """Those that a person has named, which leaves out the commands of earlier runs."""
    named = [name for name, each in policy.runtimes.items() if name != runtime_for(each.command or "")]
    return list(dict.fromkeys([*BUILT_IN_RUNTIMES, *named]))


def only_installed(policy: Policy) -> Agent:
    def is_installed(name: str) -> bool:
        runtime = policy.runtime(name)
        return bool(runtime.command or shutil.which(runtime.program or name))

    installed = [name for name in known_runtimes(policy) if is_installed(name)]
    if len(installed) == 1:
        return Agent(installed[0])
    if installed:
        raise BadInput(f"Choose an agent with --agent: {', '.join(installed)}.", field="agent")
    choices = ", ".join(BUILT_IN_RUNTIMES)
    raise BadInput(
        f"No agent is installed. Install one of {choices}, or give --agent-command.", field="agent"
    )
