"""The DRF views. They translate, and hold no rules."""

import logging
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from rest_framework.exceptions import APIException, MethodNotAllowed
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from workflow.api import LOOPBACK_HOSTS
from workflow.api.arguments import arguments_of, json_object
from workflow.api.errors import headers_for
from workflow.api.openapi import openapi
from workflow.authentication import authenticate, authenticate_node, require_protocol
from workflow.models import Node
from workflow.operations import Operation
from workflow.outages import database_away, is_outage
from workflow.protocol.errors import HeyAiraError, InternalError, NotFound
from workflow.protocol.jobs import JobResult
from workflow.protocol.node import (
    PROTOCOL_HEADER,
    Abandonment,
    Acknowledged,
    Claim,
    Enrolment,
    EventBatch,
    NodeReport,
)
from workflow.protocol.schema import Schema, parse
from workflow.selectors.assignments import owed_jobs
from workflow.services.claim import claim
from workflow.services.enrolment import enroll_node
from workflow.services.events import abandon, take_events
from workflow.services.node_jobs import finish_job
from workflow.services.nodes import take_report

logger = logging.getLogger(__name__)


class _AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class _View(APIView):
    content_negotiation_class = _AlwaysJson

    def handle_exception(self, exc: Exception) -> Response:
        error = database_away() if is_outage(exc) else exc
        if isinstance(error, HeyAiraError):
            return Response(error.as_json(), error.status, headers=headers_for(error))
        if isinstance(error, APIException):
            return Response({"code": error.default_code, "message": str(error.detail)}, error.status_code)
        logger.error("%s %s failed", self.request.method, self.request.path, exc_info=exc)
        return Response(InternalError().as_json(), InternalError.status)


def _reply(result: Schema, status: int = 200) -> HttpResponse:
    return HttpResponse(result.model_dump_json(), status=status, content_type="application/json")


class OperationView(_View):
    """Serves the operations that share one path."""

    operations: dict[str, Operation] = {}

    @property
    def allowed_methods(self) -> list[str]:
        return list(self.operations)

    def get(self, request: Request, **path: object) -> HttpResponse:
        operation = self.operations.get(str(request.method))
        if operation is None:
            raise MethodNotAllowed(str(request.method))
        actor = authenticate(request.headers.get("Authorization"))
        given = request.query_params.dict() if operation.takes_query else json_object(request.body)
        return _reply(
            operation.run(actor, parse(operation.input, arguments_of(path, given))), operation.status
        )

    # DRF's own OPTIONS would answer without a token.
    post = patch = delete = options = get  # type: ignore[assignment]


class EnrollView(_View):
    def post(self, request: Request) -> HttpResponse:
        require_protocol(request.headers.get(PROTOCOL_HEADER))
        same_machine = urlsplit(f"//{request.get_host()}").hostname in LOOPBACK_HOSTS
        return _reply(enroll_node(parse(Enrolment, json_object(request.body)), same_machine))


class _NodeView(_View):
    def post(self, request: Request, **path: UUID) -> HttpResponse:
        node = authenticate_node(request.headers.get("Authorization"))
        require_protocol(request.headers.get(PROTOCOL_HEADER))
        return _reply(self.answer(node, json_object(request.body), *path.values()) or Acknowledged())

    def answer(self, node: Node, body: object, *subject: UUID) -> Schema | None:
        raise NotImplementedError


class ReportView(_NodeView):
    def answer(self, node: Node, body: object, *subject: UUID) -> Schema:
        return take_report(node, parse(NodeReport, body))


class ClaimView(_NodeView):
    def answer(self, node: Node, body: object, *subject: UUID) -> Schema:
        return claim(node, parse(Claim, body).key)


class EventsView(_NodeView):
    def answer(self, node: Node, body: object, *subject: UUID) -> Schema:
        return take_events(node, subject[0], parse(EventBatch, body))


class AbandonView(_NodeView):
    def answer(self, node: Node, body: object, *subject: UUID) -> None:
        abandon(node, subject[0], parse(Abandonment, body))


class JobsView(_NodeView):
    def answer(self, node: Node, body: object, *subject: UUID) -> Schema:
        return owed_jobs(node)


class JobResultView(_NodeView):
    def answer(self, node: Node, body: object, *subject: UUID) -> None:
        finish_job(node, subject[0], parse(JobResult, body))


@require_safe
def openapi_document(request: HttpRequest) -> HttpResponse:
    return JsonResponse(openapi())


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return JsonResponse(NotFound("There is no such route; see /api/v1/openapi.json.").as_json(), status=404)
