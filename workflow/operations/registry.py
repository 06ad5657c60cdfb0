"""Each operation is declared once. MCP, REST and OpenAPI are all made from this table."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from workflow.actor import Actor
from workflow.protocol.requests import OnTask
from workflow.protocol.schema import Input, Schema

Handler = TypeVar("Handler", bound=Callable[[Actor, Any], Schema])


@dataclass(frozen=True)
class Hold:
    """How an operation waits: on which of its task's topics, for how long, and for what."""

    topic: str
    seconds: Callable[[Any], float]
    enough: Callable[[Any], bool]
    too_early: Callable[[Actor, Any], bool] | None = None


@dataclass(frozen=True)
class Operation:
    name: str
    description: str
    method: str
    path: str
    input: type[Input]
    output: type[Schema]
    handler: Callable[[Actor, Any], Schema]
    tool: bool
    destructive: bool
    idempotent: bool
    status: int
    hold: Hold | None

    def run(self, actor: Actor, given: Input) -> Schema:
        return self.handler(_narrowed(actor, given), given)

    def too_early(self, actor: Actor, given: Input) -> bool:
        return bool(self.hold and self.hold.too_early and self.hold.too_early(_narrowed(actor, given), given))

    @property
    def read_only(self) -> bool:
        return self.method == "GET"

    @property
    def takes_query(self) -> bool:
        """Whether REST takes its arguments from the query string rather than a body."""
        return self.method in ("GET", "DELETE")


def _narrowed(actor: Actor, given: Input) -> Actor:
    return actor.within(given.project) if isinstance(given, OnTask) and given.project else actor


OPERATIONS: dict[str, Operation] = {}


def operation(
    method: str,
    path: str,
    *,
    tool: bool = True,
    destructive: bool = False,
    idempotent: bool = False,
    status: int = 200,
    hold: Hold | None = None,
) -> Callable[[Handler], Handler]:
    """Registers `function(actor, given)`. Its name, docstring and annotations are what callers see."""

    def register(function: Handler) -> Handler:
        hints = get_type_hints(function)
        OPERATIONS[function.__name__] = Operation(
            name=function.__name__,
            description=inspect.getdoc(function) or "",
            method=method,
            path=path,
            input=hints["given"],
            output=hints["return"],
            handler=function,
            tool=tool,
            destructive=destructive,
            idempotent=idempotent or method == "GET",
            status=status,
            hold=hold,
        )
        return function

    return register
