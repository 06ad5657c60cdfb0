"""The routes that stay open: waits, long polls and the task stream. None holds a thread meanwhile."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from workflow.actor import Actor
from workflow.api import PREFIX
from workflow.api.arguments import arguments_of, json_object
from workflow.api.stream import history_stream
from workflow.authentication import authenticate_node, bearer, counted, known, require_protocol, token_holders
from workflow.live import in_thread, read_until, shared_among
from workflow.models import Node
from workflow.operations import OPERATIONS, Operation
from workflow.operations.perform import perform
from workflow.protocol.node import PROTOCOL_HEADER, Heartbeat, Owed
from workflow.protocol.schema import Schema, parse
from workflow.services.heartbeat import heartbeat


def _reply(result: Schema) -> Response:
    return Response(result.model_dump_json(), media_type="application/json")


async def _held_operation(operation: Operation, request: Request) -> Response:
    secret = bearer(request.headers.get("Authorization"))

    async def admitted() -> Actor:
        """Long polls that one event ended all come at once. Admitted together, they share their read too."""
        return known((await shared_among("tokens", secret, token_holders)).get(secret))

    actor, arguments = counted(await admitted()), arguments_of(request.path_params, request.query_params)
    return _reply(await perform(operation, actor, arguments, admitted))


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


routes = [
    Route(f"/{PREFIX}node/heartbeat", _heartbeat, methods=["POST"]),
    Route(f"/{PREFIX}tasks/{{task_id}}/stream", history_stream),
    *(Route(f"/{PREFIX}{op.path}", partial(_held_operation, op)) for op in OPERATIONS.values() if op.hold),
]
