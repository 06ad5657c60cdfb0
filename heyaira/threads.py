"""Django as an ASGI app, in a fixed pool of threads.

A request is whole before it gets here and no Django reply is a stream, so each makes one trip to a thread.
The ready-made adapters cross back to the event loop for every piece, which took a quarter of the web
process's time; Django's own ASGI handler starts a thread for each request.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from typing import Any

from a2wsgi.wsgi import build_environ
from starlette.requests import Request
from starlette.types import Receive, Scope, Send


class InThreads:
    def __init__(self, wsgi: Callable[..., Any], threads: int) -> None:
        self._wsgi, self._threads = wsgi, ThreadPoolExecutor(threads, "django")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        environ = build_environ(scope, BytesIO(await Request(scope, receive).body()))  # type: ignore[arg-type]
        head, body = await asyncio.wrap_future(self._threads.submit(self._answer, environ))
        await send(head)
        await send({"type": "http.response.body", "body": body})

    def _answer(self, environ: object) -> tuple[dict[str, object], bytes]:
        head: dict[str, object] = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            head["status"] = int(status[:3])
            head["headers"] = [(name.encode(), value.strip().encode("latin-1")) for name, value in headers]

        with closing(self._wsgi(environ, start_response)) as pieces:
            return head, b"".join(pieces)
