"""What a scripted model is asked, and what it can answer, whichever provider's API carries it."""

from dataclasses import dataclass, field

INPUT_TOKENS = 1000
OUTPUT_TOKENS = 100
QUOTA_RESETS_AT = 4102444800  # 2100-01-01, UTC


@dataclass(frozen=True)
class Turn:
    """One request to the model."""

    text: str
    """All that the model was told: system prompt, messages and tool results."""
    results: list[str]
    """The results of its tool calls so far, oldest first."""
    tools: list[str]
    model: str
    key: str
    """The API key or bearer token that the CLI sent."""

    @property
    def verifying(self):
        return "You are the verifier of one task." in self.text


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Shell:
    """Run a command through the CLI's own shell tool."""

    command: str


@dataclass(frozen=True)
class Call:
    """Call the tool whose name ends in `tool`: CLIs put their own prefix before an MCP tool's name."""

    tool: str
    arguments: dict = field(default_factory=dict)

    def name_in(self, turn):
        return next((name for name in turn.tools if name.endswith(self.tool)), self.tool)


@dataclass(frozen=True)
class Answer:
    """A final answer in JSON, by structured output where the CLI asks for that."""

    value: dict


@dataclass(frozen=True)
class Refuse:
    why: str
    """`quota`, `outage` or `login`."""


def steps(*replies):
    """A script that gives one reply for each tool result so far, then repeats the last."""
    return lambda turn: replies[min(len(turn.results), len(replies) - 1)]


def by_role(worker, verifier):
    return lambda turn: (verifier if turn.verifying else worker)(turn)


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(strings_in, value)))
    return value if isinstance(value, str) else ""
