"""Running an operation from the event loop, with its wait if it has one."""

from collections.abc import Awaitable, Callable
from functools import partial

from workflow.actor import Actor
from workflow.live import in_thread, read_until, shared
from workflow.operations.registry import Operation
from workflow.protocol.requests import OnTask
from workflow.protocol.schema import Schema, parse


async def perform(
    operation: Operation, actor: Actor, arguments: object, admit_again: Callable[[], Awaitable[Actor]]
) -> Schema:
    given, hold = parse(operation.input, arguments), operation.hold
    if hold is None or not hold.seconds(given):
        return await in_thread(operation.run, actor, given)
    assert isinstance(given, OnTask)
    topic = f"{hold.topic}:{given.task_id}"
    # What a reader gets depends on the projects that they see, and on nothing else about them.
    question = (operation.name, given.model_dump_json(), frozenset(actor.roles))
    read = partial(shared, question, partial(operation.run, actor, given))
    too_early = partial(operation.too_early, actor, given) if hold.too_early else None
    result = await read_until(read, hold.enough, topic, hold.seconds(given), too_early)
    # While the reply was held, the caller may have lost the token or a project.
    now = await admit_again()
    return result if now.roles.keys() == actor.roles.keys() else await in_thread(operation.run, now, given)
