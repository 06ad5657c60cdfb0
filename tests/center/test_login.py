import pytest
from django.contrib.auth.models import User
from django.test import Client

from workflow.actor import Actor
from workflow.protocol import limits
from workflow.services.tokens import create_login_link


@pytest.fixture
def user(db):
    return User.objects.create_user("operator", password="right horse", is_staff=True)


def log_in(client, password, path="/login", username="operator", **fields):
    return client.post(path, {"username": username, "password": password, **fields})


def test_a_page_asks_for_login_and_comes_back(client, user):
    assert client.get("/?group=running").url == "/login?next=/%3Fgroup%3Drunning"
    assert "do not match" in log_in(client, "wrong").text
    assert log_in(client, "right horse", next="/?group=running").url == "/?group=running"
    assert "You are in no project yet" in client.get("/").text
    assert client.post("/logout").url == "/login"
    assert client.get("/").status_code == 302


def test_login_never_leads_to_another_site(client, user):
    assert log_in(client, "right horse", next="https://elsewhere.example/").url == "/"


@pytest.mark.parametrize("path", ["/login", "/admin/login/"])
def test_wrong_passwords_lock_the_name_out(client, user, path):
    for _ in range(limits.LOGIN_FAILURES):
        log_in(client, "wrong", path)
    refused = log_in(client, "right horse", path)
    assert (refused.status_code, "Too many wrong passwords" in refused.text) == (429, True)
    assert client.get("/").status_code == 302

    User.objects.create_user("colleague", password="another")
    assert log_in(client, "another", username="colleague").url == "/"


@pytest.mark.parametrize("name", ["a\0b", "x" * 5000, ""], ids=["nul", "long", "empty"])
def test_an_odd_name_is_just_a_wrong_one(client, user, name):
    assert "do not match" in log_in(client, "wrong", username=name).text


def test_a_link_logs_in_once(client, user):
    link = f"/login/{create_login_link(Actor.of(user))}"
    assert client.get(link).url == "/"
    assert client.get("/").status_code == 200
    again = Client().get(link)
    assert (again.status_code, "used or expired" in again.text) == (403, True)


def test_the_policy_allows_nothing_inline_or_foreign(client, db):
    directives = dict(
        each.split(" ", 1) for each in client.get("/login")["Content-Security-Policy"].split("; ")
    )
    assert directives["default-src"] == "'none'"
    assert set(directives.values()) == {"'none'", "'self'"}
