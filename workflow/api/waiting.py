"""The routes that stay open: waits, long polls and the task stream. None holds a thread meanwhile."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from workflow.actor import Actor
from workflow.api import PREFIX
from workflow.api.arguments import arguments_of, json_object
from workflow.authentication import admit, authenticate_node, bearer, require_protocol, token_holders
from workflow.live import in_thread, read_until, shared_among, subscription
from workflow.models import Node
from workflow.operations import OPERATIONS, Operation
from workflow.operations.perform import perform
from workflow.protocol import limits
from workflow.protocol.errors import HeyAiraError
from workflow.protocol.node import PROTOCOL_HEADER, Heartbeat, Owed
from workflow.protocol.requests import ReadPage
from workflow.protocol.schema import Schema, parse
from workflow.selectors.records import history_page
from workflow.selectors.tasks import visible_task
from workflow.services.heartbeat import heartbeat


def _reply(result: Schema) -> Response:
    return Response(result.model_dump_json(), media_type="application/json")


async def _actor(secret: str) -> Actor:
    """Long polls that one event ended all come back at once. Admitted together, they share their read too."""
    return admit((await shared_among("tokens", secret, token_holders)).get(secret))


async def _held_operation(operation: Operation, request: Request) -> Response:
    actor = await _actor(bearer(request.headers.get("Authorization")))
    return _reply(await perform(operation, actor, arguments_of(request.path_params, request.query_params)))


async def _heartbeat(request: Request) -> Response:
    body = await request.body()

    def look() -> tuple[Node, Heartbeat, Owed]:
        """Each look authenticates anew, so that a revoked node learns of it at once."""
        node = authenticate_node(request.headers.get("Authorization"))
        require_protocol(request.headers.get(PROTOCOL_HEADER))
        beat = parse(Heartbeat, json_object(body))
        return node, beat, heartbeat(node, beat)

    node, beat, owed = await in_thread(look)
    if beat.wait and not owed.is_news:
        again = partial(in_thread, lambda: look()[2])
        owed = await read_until(again, lambda owed: owed.is_news, f"node:{node.pk}", beat.wait)
    return _reply(owed)


@dataclass(frozen=True)
class _News:
    events: bytes
    cursor: int
    more: bool
    at_rest: bool
    readers: set[str]
    """The tokens that may still see the task."""


async def _stream(request: Request) -> Response:
    secret = bearer(request.headers.get("Authorization"))
    actor = await _actor(secret)
    start = {"cursor": request.headers.get("Last-Event-ID") or 0, "limit": limits.PAGE_ROWS}
    given = parse(ReadPage, arguments_of(request.path_params, start))
    await in_thread(visible_task, actor, given.task_id)
    return EventSourceResponse(_history_until_rest(secret, actor, given))


async def _history_until_rest(secret: str, actor: Actor, given: ReadPage) -> AsyncIterator[bytes]:
    cursor = given.cursor
    # A lost token or database ends the stream; the client resumes it from its last id.
    with subscription(f"task:{given.task_id}") as woken, suppress(HeyAiraError):
        while True:
            woken.clear()
            look = partial(_news, actor, given, cursor)
            news = await shared_among(("history", given.task_id, cursor), secret, look)
            if secret not in news.readers:
                return
            if news.events:
                yield news.events
            cursor = news.cursor
            if not news.more:
                if news.at_rest:
                    return
                await woken.wait()


def _news(actor: Actor, given: ReadPage, cursor: int, secrets: set[str]) -> _News:
    """Read once, as any one of the readers. Each one's right is checked afterwards, so none is stale."""
    task = visible_task(actor, given.task_id)
    page = history_page(actor, given.model_copy(update={"cursor": cursor}))
    events = (ServerSentEvent(entry.model_dump_json(), id=str(entry.sequence)) for entry in page.entries)
    return _News(
        events=b"".join(event.encode() for event in events),
        cursor=page.entries[-1].sequence if page.entries else cursor,
        more=page.next is not None,
        at_rest=page.entries[-1].at_rest if page.entries else task.at_rest,
        readers={
            secret for secret, holder in token_holders(secrets).items() if task.project_id in holder.roles
        },
    )


routes = [
    Route(f"/{PREFIX}node/heartbeat", _heartbeat, methods=["POST"]),
    Route(f"/{PREFIX}tasks/{{task_id}}/stream", _stream),
    *(Route(f"/{PREFIX}{op.path}", partial(_held_operation, op)) for op in OPERATIONS.values() if op.hold),
]
