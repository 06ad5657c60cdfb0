"""One ASGI app: MCP and the routes that wait on the event loop, and Django in a pool of threads."""

from django.core.wsgi import get_wsgi_application
from django.db import connection
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from heyaira.threads import InThreads

# Fewer than the connection pool holds, so that waits and MCP calls always get one too.
_DJANGO_THREADS = 10


def create_app() -> ASGIApp:
    django = get_wsgi_application()

    from workflow.api import waiting
    from workflow.api.errors import error_response
    from workflow.api.gate import Gate
    from workflow.center import streams
    from workflow.live import in_thread, listening
    from workflow.mcp.endpoint import McpEndpoint
    from workflow.protocol.errors import HeyAiraError, InternalError

    async def health(request: Request) -> Response:
        await in_thread(lambda: connection.ensure_connection())
        return JSONResponse({"status": "ok"})

    async def refuse(request: Request, error: Exception) -> Response:
        return error_response(error if isinstance(error, HeyAiraError) else InternalError())

    routes = [
        *waiting.routes,
        *streams.routes,
        Route("/mcp", McpEndpoint()),
        Route("/healthz", health),
        Mount("", InThreads(django, _DJANGO_THREADS)),
    ]
    # Starlette raises any other exception again once it is answered, so it still reaches the log.
    handlers = {HeyAiraError: refuse, Exception: refuse}
    return Gate(Starlette(routes=routes, exception_handlers=handlers, lifespan=lambda _: listening()))
