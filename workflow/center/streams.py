"""A page's one stream. These are Starlette routes, so an open page holds no thread."""

from collections.abc import Callable, Hashable
from functools import partial

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, QueryDict
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from workflow.actor import Actor
from workflow.center import board, nodes, plan
from workflow.center.channels import updates
from workflow.center.regions import Source
from workflow.center.task import pages
from workflow.event_stream import EventStream
from workflow.live import in_thread
from workflow.protocol.errors import NotAuthenticated
from workflow.selectors.sessions import Login

_SourceOf = Callable[[Actor, QueryDict], Source]


async def _stream(source_of: _SourceOf, request: Request) -> Response:
    cookie = request.cookies.get(settings.SESSION_COOKIE_NAME, "")
    return EventStream(updates(*await in_thread(_admit, source_of, cookie, request.url.query)))


def _admit(source_of: _SourceOf, cookie: str, query: str) -> tuple[Hashable, Source, Login]:
    request = HttpRequest()
    request.session = SessionStore(cookie if cookie.isalnum() else None)
    user = auth.get_user(request)
    if not isinstance(user, User):
        raise NotAuthenticated("Log in first.")
    actor = Actor.of(user)
    login = Login.of(actor, cookie)
    # Regions depend on their reader's roles and on nothing else about them.
    return (source_of, query, login.roles), source_of(actor, QueryDict(query)), login


_SOURCES = {"board": board.source, "task": pages.source, "plan": plan.source, "nodes": nodes.source}
routes = [Route(f"/live/{name}", partial(_stream, source_of)) for name, source_of in _SOURCES.items()]
