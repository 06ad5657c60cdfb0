"""Authenticates, then hands over to the SDK."""

import asyncio
import gc
from functools import partial
from importlib import import_module

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from workflow.api.errors import error_response
from workflow.authentication import authenticate_for_mcp, counted
from workflow.live import in_thread
from workflow.oauth.audience import challenge
from workflow.protocol.errors import NotAuthenticated


class McpEndpoint:
    """The SDK takes a second and tens of megabytes to load, so that waits for the first MCP caller."""

    def __init__(self) -> None:
        self._serving: asyncio.Task[None] | None = None
        self._ready = asyncio.Event()
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        host, header = request.headers["Host"], request.headers.get("Authorization")
        request.state.admit = partial(in_thread, authenticate_for_mcp, header, host)
        try:
            request.state.actor = counted(await request.state.admit())
        except NotAuthenticated as error:
            refusal = error_response(error)
            refusal.headers["WWW-Authenticate"] = challenge(host)
            await refusal(scope, receive, send)
            return
        if request.method != "POST":  # Stateless: there is no stream to open and no session to end.
            await Response(status_code=405, headers={"Allow": "POST"})(scope, receive, send)
            return
        self._serving = self._serving or asyncio.create_task(self._serve())
        await self._ready.wait()
        if self._app is None:
            await self._serving  # Raises whatever kept it from starting.
        else:
            await self._app(scope, receive, send)

    async def _serve(self) -> None:
        try:
            tools = await run_in_threadpool(import_module, "workflow.mcp.tools")
            sessions = tools.session_manager()
            gc.freeze()  # As at start-up: each full collection would stall all callers to walk the SDK.
            async with sessions.run():
                self._app = sessions.handle_request
                self._ready.set()
                await asyncio.Future()
        finally:
            self._ready.set()
