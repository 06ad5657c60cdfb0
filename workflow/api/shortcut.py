"""The API's views go past the pages' middleware: they use no session, CSRF token, frame or static file."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import resolve

from workflow.api import PREFIX

View = Callable[[HttpRequest], HttpResponse]


def shortcut(pages: View) -> View:
    def answer(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(f"/{PREFIX}"):
            return pages(request)
        match = resolve(request.path_info)
        response: HttpResponse = match.func(request, **match.kwargs)
        if isinstance(response, SimpleTemplateResponse):
            response.render()
        response["Content-Length"] = len(response.content)
        return response

    return answer
