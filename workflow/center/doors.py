"""How a request reaches a view: logged in, as an actor, and with a refusal put into words."""

from collections.abc import Callable
from functools import wraps

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_http_methods

from workflow.actor import Actor
from workflow.models import Project
from workflow.outages import database_away, is_outage
from workflow.protocol.access import Role
from workflow.protocol.errors import HeyAiraError, NotAuthenticated

View = Callable[..., HttpResponse]


def door(*methods: str) -> Callable[[View], View]:
    """For `view(request, actor, **path)`."""

    def decorate(view: View) -> View:
        @require_http_methods(list(methods))
        @cache_control(private=True, no_cache=True)
        @wraps(view)
        def enter(request: HttpRequest, **path: object) -> HttpResponse:
            try:
                if isinstance(request.user, User):
                    return view(request, Actor.of(request.user), **path)
            except HeyAiraError as error:
                return refusal(request, error)
            except DatabaseError as error:
                if is_outage(error):
                    return _in_words(database_away())
                raise
            if from_htmx(request):
                # Leaving for the login page would lose what was typed.
                message = "You are logged out. Log in again in another tab, then try once more."
                return _in_words(NotAuthenticated(message))
            return redirect_to_login(request.get_full_path())

        return enter

    return decorate


page = door("GET", "HEAD")
action = door("POST")
form = door("GET", "HEAD", "POST")


def from_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def refusal(request: HttpRequest, error: HeyAiraError) -> HttpResponse:
    if from_htmx(request):
        return _in_words(error)
    return render(request, "center/refusal.html", {"error": error}, status=error.status)


def _in_words(error: HeyAiraError) -> HttpResponse:
    return HttpResponse(error.message, content_type="text/plain; charset=utf-8", status=error.status)


def done(then: str | None = None) -> HttpResponse:
    """An action succeeded. Without a page to go to, the present one's stream shows the result."""
    return HttpResponse(status=204, headers={"HX-Redirect": then} if then else {})


def chosen_project(actor: Actor, fields: QueryDict, needed: Role = Role.VIEWER) -> Project:
    """For pages about one project: the one in the URL, else the first in which the role is enough."""
    best = min(actor.projects, key=lambda project: not actor.may(project.pk, needed), default=None)
    return actor.project(fields.get("project") or (best.name if best else None), needed)
