"""A task's history as server-sent events, until it comes to rest."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sse_starlette import ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response

from workflow.actor import Actor
from workflow.api.arguments import arguments_of
from workflow.authentication import authenticate, bearer, token_holders
from workflow.event_stream import EventStream
from workflow.live import in_thread, shared_among, subscription
from workflow.protocol import limits
from workflow.protocol.errors import HeyAiraError
from workflow.protocol.requests import ReadPage
from workflow.protocol.schema import parse
from workflow.selectors.records import history_page
from workflow.selectors.tasks import visible_task


@dataclass(frozen=True)
class _News:
    events: bytes
    cursor: int
    more: bool
    at_rest: bool
    readers: set[str]
    """The tokens that may still see the task."""


async def history_stream(request: Request) -> Response:
    header = request.headers.get("Authorization")
    actor = await in_thread(authenticate, header)
    start = {"cursor": request.headers.get("Last-Event-ID") or 0, "limit": limits.PAGE_ROWS}
    given = parse(ReadPage, arguments_of(request.path_params, start))
    await in_thread(visible_task, actor, given.task_id)
    return EventStream(_history_until_rest(bearer(header), actor, given))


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
