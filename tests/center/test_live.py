"""Streams and pages, over a real web process, with a scripted node."""

import json
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import urllib3
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.center.browsing import PHONE, open_page, session_of, settle, web_process
from tests.center.showroom import Showroom, finish_work
from tests.server.world import World
from workflow.models import ApiToken, Membership
from workflow.models.rules import Clock
from workflow.protocol import events as e
from workflow.protocol.access import Role

# To preload a style sheet's imports, axe would add inline styles, which the pages' policy refuses.
_QUICK = {"resultTypes": ["violations"], "preload": False}


@pytest.fixture(scope="module")
def url(django_db_setup):
    with web_process() as url:
        yield url


@pytest.fixture
def room(transactional_db):
    return Showroom()


@pytest.fixture
def page(browser, url, room):
    page = open_page(browser, url, session_of(room.owner.user))
    yield page
    page.context.close()
    assert not page.faults


def stream(url, path, session=""):
    headers = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={session}"}
    return urllib3.PoolManager().request(
        "GET", url + path, headers=headers, preload_content=False, timeout=120
    )


def messages(response):
    pending = b""
    for chunk in response.read_chunked():
        *lines, pending = (pending + chunk).split(b"\n")
        yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


def sent_in(message):
    return "".join(html for _, html in message["tasks"] if html)


def test_a_stream_sends_only_what_changed_and_ends_with_its_readers_right(url, room):
    task_id = room.start("First")
    assert stream(url, "/live/board").status == 401
    assert stream(url, f"/live/task?id={task_id}", session_of(World().owner.user)).status == 404

    actors = [room.member(Role.VIEWER) for _ in range(3)]
    sessions = [session_of(actor.user) for actor in actors]
    stays, logs_out, is_removed = readers = [messages(stream(url, "/live/board", each)) for each in sessions]
    assert all("First" in sent_in(next(reader)) for reader in readers)

    Session.objects.filter(pk=sessions[1]).delete()
    Membership.objects.filter(user=actors[2].user).delete()
    room.call("task_create", goal="Second")
    change = sent_in(next(stays))
    assert "Second" in change and "First" not in change
    assert list(logs_out) == list(is_removed) == []


def test_readers_of_one_rest_stream_each_keep_their_own_right(url, room):
    task_id = room.start("First")
    actors = [room.member(Role.VIEWER) for _ in range(5)]
    tokens = [room.call("token_create", actor) for actor in actors]
    address = f"{url}/api/v1/tasks/{task_id}/stream"
    headers = [{"Authorization": f"Bearer {each.token}"} for each in tokens]
    readers = [messages(urllib3.request("GET", address, headers=h, preload_content=False)) for h in headers]
    for reader in readers:
        assert any(entry["phase"] == "queued" for entry in reader)

    ApiToken.objects.filter(pk=tokens[0].id).delete()
    ApiToken.objects.filter(pk=tokens[1].id).update(expires_at=Clock())
    User.objects.filter(pk=actors[2].user.pk).update(is_active=False)
    Membership.objects.filter(user=actors[3].user).delete()
    room.act("cancel", task_id)
    assert [[entry["phase"] for entry in reader] for reader in readers] == [[], [], [], [], ["cancelled"]]


@pytest.mark.timeout(900)
def test_every_page_passes_axe_in_both_themes_and_fits_a_phone(page, room):
    serious = {}
    for name, path in (room.furnish() | room.open_the_admin() | {"login": "/login"}).items():
        page.set_viewport_size({"width": 1360, "height": 860})
        page.emulate_media(color_scheme="light")
        page.goto(path)
        settle(page)
        found = Axe().run(page, options=_QUICK).response["violations"]
        page.set_viewport_size(PHONE)
        page.emulate_media(color_scheme="dark")
        rules = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
        page.evaluate("for (const it of document.getAnimations()) if (it.transitionProperty) it.finish()")
        found += page.evaluate("options => axe.run(options)", _QUICK | {"runOnly": rules})["violations"]
        serious |= {
            (name, each["id"]): each["nodes"][0]["html"] + each["nodes"][0]["failureSummary"]
            for each in found
            if each["impact"] in ("serious", "critical")
        }
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
    assert not serious


def test_home_is_live_by_keyboard_and_after_a_lost_connection(browser, room):
    first = room.start("First")
    with ExitStack() as server:
        url = server.enter_context(web_process())
        page = open_page(browser, url, session_of(room.owner.user))
        page.goto("/")
        settle(page)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.keyboard.press("j")
        finish_work(room.claim(), question="Which currency?")
        expect(page.locator(f"#task-{first}")).to_contain_text("Which currency?")
        expect(page.get_by_role("link", name="First")).to_be_focused()
        assert requests == []

        server.close()
        expect(page.get_by_role("status")).to_contain_text("Reconnecting")
        room.start("While away")
        server.enter_context(web_process(urlsplit(url).port))
        expect(page.locator(".row")).to_have_count(2)
        expect(page.get_by_role("status")).to_have_text("")

        page.keyboard.press("/")
        page.keyboard.type("away")
        expect(page.locator(".row")).to_have_count(1)
        assert "search=away" in page.url
        room.start("Also away")
        expect(page.locator(".row")).to_have_count(2)
        assert not page.faults


def test_nothing_typed_is_lost(page, room):
    page.goto("/tasks/new")
    page.get_by_label("Goal").fill("A long goal")
    page.get_by_role("button", name="Add a criterion").click()
    page.keyboard.type("make lint")
    page.reload()
    expect(page.get_by_label("Command to run").last).to_have_value("make lint")
    expect(page.get_by_label("Goal")).to_have_value("A long goal")

    task_id = room.start("Asks")
    finish_work(room.claim(), question="Which currency?")
    page.goto(f"/tasks/{task_id}")
    settle(page)
    page.get_by_label("Your answer").press_sequentially("Euro")
    room.act("update", task_id, title="Renamed")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Renamed")
    page.keyboard.type("s")
    cookies = page.context.cookies()
    page.context.clear_cookies(name=settings.SESSION_COOKIE_NAME)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("You are logged out")
    page.context.add_cookies(cookies)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#state")).to_have_text("Queued")
    run = room.claim()
    assert run.assignment.briefing.notes[0].endswith("The answer: Euros")
    finish_work(run, question="And the rounding?")
    expect(page.get_by_label("Your answer")).to_have_value("")


def test_an_open_log_grows(page, room):
    task_id = room.start("Chatty")
    run = room.claim().start()
    page.goto(f"/tasks/{task_id}/log")
    settle(page)
    run.send(e.Log(stream="agent", text="one\ntw"))
    expect(page.get_by_role("log")).to_have_text("one tw")
    for number in range(100):
        run.send(e.Log(stream="agent", text=f"o\n{number} tw"))
    expect(page.get_by_role("log")).to_have_text("one two " + "o ".join(f"{n} tw" for n in range(100)))
    expect(page.locator("[data-seen]")).to_be_in_viewport()
