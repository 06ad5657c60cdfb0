"""A real web process on Django's present database, and Chromium to look at it."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

from django.conf import settings
from django.db import connection
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from heyaira.stack.readiness import is_healthy
from tests.harness import needs
from tests.harness.servers import POSTGRES
from tests.harness.waiting import until

PATIENCE_MS = 120_000
PHONE = {"width": 390, "height": 844}


@contextmanager
def web_process(port=0, database=None):
    """Yields its URL."""
    database = database or connection.settings_dict["NAME"]
    env = {
        "HEYAIRA_DATABASE_URL": f"{POSTGRES.url.rpartition('/')[0]}/{database}",
        "HEYAIRA_REDIS_URL": settings.HEYAIRA_REDIS_URL,
        "HEYAIRA_SECRET_KEY": settings.SECRET_KEY,
        "HEYAIRA_SIGNING_KEY_FILE": settings.HEYAIRA_SIGNING_KEY_FILE,
    }
    with socket.create_server(("127.0.0.1", port)) as listener:
        port, fd = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, "-m", "heyaira.server", "web", "--fd", str(fd)]
        process = subprocess.Popen(command, env=env, pass_fds=[fd])
    with process:
        try:
            until(lambda: process.poll() is not None or is_healthy(port), "the web process to answer")
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def session_of(user):
    client = Client()
    client.force_login(user)
    return client.session.session_key


@contextmanager
def chromium():
    program = needs.program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    # Playwright's blocking API keeps an event loop in this thread, which Django would take for async code.
    with mock.patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="1"), sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def open_page(browser, url, session=None, **options):
    """`page.faults` collects script errors, whatever the policy refused, and requests to other hosts."""
    context = browser.new_context(base_url=url, **{"viewport": {"width": 1360, "height": 860}} | options)
    context.set_default_timeout(PATIENCE_MS)
    if session:
        context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": url}])
    page = context.new_page()
    page.faults = faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    return page


def settle(page):
    """Until the stream has spoken, and the first piece of a log or diff is there."""
    expect(page.locator("live-regions:not([data-live]), [hx-trigger=load]")).to_have_count(0)
