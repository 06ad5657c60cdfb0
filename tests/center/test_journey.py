"""In Chromium, on the real stack, with synthetic agents."""

import re

from playwright.sync_api import expect

from bridge import local
from bridge.home import BridgeHome
from bridge.policy.allow import Allowance, runtime_for
from tests.center.browsing import open_page, settle
from tests.harness.agents import CHECK, FIXES, WRONG, by_attempt, then


def test_from_the_form_through_rejection_and_correction_to_merge(stack, browser, gate):
    agent = by_attempt(WRONG, then("echo Trying addition", gate.command, FIXES))
    repository = stack.repository()
    with local.admitted(
        BridgeHome(stack.home.path), Allowance(repository.path, commands=[agent])
    ) as admitted:
        name = admitted.name
    page = open_page(browser, stack.url)
    page.goto(stack.cli_json("open")["url"])

    page.get_by_role("link", name="New task").click()
    page.get_by_label(re.compile("^Goal")).fill("Make add.sh add.")
    page.get_by_label(re.compile("^Workspace")).select_option(f"local/{name}")
    page.get_by_label(re.compile("^Worker")).select_option(runtime_for(agent))
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#refused")).to_contain_text("at least one criterion")
    page.get_by_label("Command to run").fill(CHECK)
    page.get_by_role("button", name="Start").click()
    page.wait_for_url(re.compile(r"/tasks/\d+$"))
    page.evaluate("window.sameDocument = true")

    expect(page.locator("#criteria")).to_contain_text("2 + 3 gave 6")
    expect(page.locator("#transcript")).to_contain_text("Trying addition")
    expect(page.locator("#state")).to_have_text("Running")
    gate.open()
    expect(page.locator("#state")).to_have_text("Done")
    expect(page.locator(".earlier")).to_contain_text("2 + 3 gave 6")
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("#merge-state")).to_contain_text("Merged into main")
    assert page.evaluate("window.sameDocument")
    assert repository.read("main", "add.sh") == "echo $(($1 + $2))"

    page.locator(".earlier").get_by_role("link", name="log of check-1").click()
    expect(page.get_by_role("log")).to_have_text("2 + 3 gave 6")
    page.get_by_role("link", name="Changes").click()
    page.get_by_role("link", name="What attempt 2 changed").click()
    settle(page)
    expect(page.locator(".removed")).to_have_text("echo $(($1 * $2))")
    assert not page.faults
