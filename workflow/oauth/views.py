"""Where the toolkit's views need narrowing for MCP."""

import json
import re
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import DataError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from oauth2_provider import views

from workflow.api.arguments import json_object
from workflow.authentication import count_request
from workflow.oauth.audience import is_ours, origin_for
from workflow.oauth.clients import narrowed
from workflow.protocol.errors import BadInput, RateLimited


def refusing_the_unstorable(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """The toolkit hands a caller's text to Postgres unchecked."""

    @wraps(view)
    def refusing(request: HttpRequest, **path: str) -> HttpResponse:
        try:
            return view(request, **path)
        except DataError:
            problem = "A parameter is too long, or holds a NUL."
            return JsonResponse({"error": "invalid_request", "error_description": problem}, status=400)

    return refusing


class ResourceMetadata(views.OAuthProtectedResourceMetadataView):  # type: ignore[misc]
    def get_resource(self, request: HttpRequest) -> str:
        return f"{origin_for(request.get_host())}/mcp"

    def get_authorization_servers(self, request: HttpRequest) -> list[str]:
        return [settings.HEYAIRA_PUBLIC_URL or origin_for(request.get_host())]


class Registration(views.DynamicClientRegistrationView):  # type: ignore[misc]
    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            count_request("anyone", "REGISTRATIONS_PER_MINUTE")
            request._body = json.dumps(narrowed(json_object(request.body))).encode()
        except RateLimited as error:
            return JsonResponse(
                {"error": "temporarily_unavailable", "error_description": str(error)}, status=429
            )
        except (BadInput, ValueError) as error:
            return JsonResponse(
                {"error": "invalid_client_metadata", "error_description": str(error)}, status=400
            )
        response: HttpResponse = super().post(request)
        return response


@method_decorator(never_cache, name="dispatch")
class Consent(views.AuthorizationView):  # type: ignore[misc]
    template_name = "oauth/consent.html"

    def get(self, request: HttpRequest) -> HttpResponse:
        query = request.GET.copy()
        resources = query.getlist("resource") or [f"{origin_for(request.get_host())}/mcp"]
        if not all(is_ours(resource, request.get_host()) for resource in resources):
            error = {"description": "The client asked for access to another server than this one."}
            return self.render_to_response({"error": error}, status=400)
        query.setlist("resource", resources)
        # Anyone can register a client, so the person is asked every time, whatever the client would like.
        query["approval_prompt"] = "force"
        request.GET = query  # type: ignore[assignment]
        response: HttpResponse = super().get(request)
        return response

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        target = urlsplit(context.get("redirect_uri", ""))
        client_id = context.get("client_id", "")
        context["returns_to"] = target.hostname if target.scheme.startswith("http") else f"{target.scheme}://"
        context["vouched_by"] = urlsplit(client_id).hostname if client_id.startswith("https://") else None
        response: HttpResponse = super().render_to_response(context, **options)
        if re.fullmatch(r"[a-z-]+", target.scheme):
            # Browsers hold the redirects after a form's POST to form-action too, the client's own included.
            response._csp_update = {"form-action": [f"{target.scheme}:", "https:"]}  # type: ignore[attr-defined]
        return response


class RegistrationRecord(views.DynamicClientRegistrationManagementView):  # type: ignore[misc]
    """Without PUT, which would let a client widen what its registration narrowed."""

    http_method_names = ["get", "delete"]
