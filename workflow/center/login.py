"""Logging in, by password or by a one-time link. django-axes throttles the passwords."""

from django.contrib import auth
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from workflow.protocol import limits
from workflow.protocol.text import storable
from workflow.services.tokens import redeem_login_link

by_password = LoginView.as_view(template_name="center/login.html")
logout = LogoutView.as_view(next_page="login")


@never_cache
@require_GET
def by_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := redeem_login_link(secret):
        auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    elif not request.user.is_authenticated:
        problem = "This link is used or expired. `heyaira open` makes a new one."
        return render(request, "center/login.html", {"problem": problem}, status=403)
    return redirect("board")


def throttled_name(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """The name that failures are counted against, as django-axes can store it."""
    return storable((credentials or {}).get("username") or "")[: limits.NAME_CHARACTERS]


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    problem = f"Too many wrong passwords. Try again in {limits.LOCKOUT_SECONDS // 60} minutes."
    response = render(request, "center/login.html", {"problem": problem}, status=429)
    response["Retry-After"] = limits.LOCKOUT_SECONDS
    return response
