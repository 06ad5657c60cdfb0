"""What every request passes first: a known Host, no foreign Origin, and a body within its limit."""

from asyncio import CancelledError

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workflow.api import PREFIX
from workflow.api.errors import error_response
from workflow.protocol import limits
from workflow.protocol.errors import BadInput, Forbidden, HeyAiraError, TooLarge, Unavailable


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        try:
            _check_host_and_origin(request)
            body = await _whole_body(request)
        except HeyAiraError as error:
            return await error_response(error)(scope, receive, send)
        except ClientDisconnect:
            return None

        # Read here, a slow or chunked upload never occupies one of Django's threads.
        MutableHeaders(scope=scope)["Content-Length"] = str(len(body))
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await _unless_stopping(self.app, scope, replay, send)


async def _unless_stopping(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """A server that shuts down cancels the waits that are still open. That is no fault: callers ask again."""
    answering = False

    async def answer(message: Message) -> None:
        nonlocal answering
        answering = True
        await send(message)

    try:
        await app(scope, receive, answer)
    except CancelledError:
        if not answering:
            refusal = Unavailable("The server is stopping. Try again in a moment.")
            await error_response(refusal)(scope, receive, send)


def _check_host_and_origin(request: Request) -> None:
    host = request.headers.get("Host", "")
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        raise BadInput("This server does not answer to that Host. Set its public URL.", code="wrong_host")
    origin = request.headers.get("Origin")
    if origin and request.scope["path"].startswith(("/mcp", f"/{PREFIX}")):
        ours = (f"http://{host}", f"https://{host}", *settings.CSRF_TRUSTED_ORIGINS)
        if origin not in ours:
            raise Forbidden("Pages of another origin may not call this server.", code="wrong_origin")


async def _whole_body(request: Request) -> bytes:
    path = request.scope["path"]
    from_node = path.startswith(f"/{PREFIX}node/") and "Authorization" in request.headers
    name = "NODE_REQUEST_BYTES" if from_node else "REQUEST_BYTES"
    limit = getattr(limits, name)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise TooLarge(f"The request is larger than the limit {name} ({limit} bytes).")
    return bytes(body)
