"""Checkouts that are written before they are asked for."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bridge.errors import Blocked
from bridge.repository.ahead import Ahead, Wish
from bridge.repository.program import Git, interrupted_by
from bridge.repository.trash import Trash
from bridge.supervision.stop import Stop
from tests.bridge.repository.workspaces import sh
from tests.harness.waiting import until
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.reasons import Reason


def expected(shop, commit):
    """Its folder, once it is whole."""
    shop.bridge.checkouts.expect(commit, shop.base)
    [index] = until(lambda: list(shop.bridge.state.glob("ahead/*/checkout/.git/index")), "the checkout")
    return index.parents[1]


def test_an_expected_checkout_is_exact_and_given_out_once(shop):
    work = shop.work("echo fixed > add.sh; rm test.sh")
    written = expected(shop, work.commit).stat().st_ino
    other, first = shop.checkout(), shop.checkout(work.commit)
    assert (other.path.stat().st_ino != written, first.path.stat().st_ino) == (True, written)
    assert sh("git status --porcelain; git fsck --strict 2>&1; git rev-parse HEAD", first.path) == work.commit
    assert (first.changed(), sh("ls; cat add.sh", first.path).split()) == ([], ["add.sh", "fixed"])
    sh("echo spoilt > add.sh", first.path)
    assert first.changed() == ["add.sh"]
    assert sh("cat add.sh", shop.checkout(work.commit).path) == "fixed"


def test_what_the_user_has_come_to_ignore_since_is_ignored(shop):
    expected(shop, shop.base)
    shop.sh("mkdir -p .git/info; echo private >> .git/info/exclude")
    assert shop.changes(shop.work("touch private public")) == {"public": "added"}


def test_one_that_nobody_asks_for_is_removed(shop, monkeypatch):
    monkeypatch.setattr(limits, "EXPECTED_SECONDS", 0.5)
    folder = expected(shop, shop.base)
    until(lambda: not folder.exists(), "its removal")
    assert shop.checkout().changed() == []


def test_a_stop_ends_the_wait_for_one_and_its_git(tmp_path):
    begun, stop, wish = threading.Event(), Stop(), Wish("commit", "base", b"")

    def write(folder, _):
        folder.mkdir()
        begun.set()
        Git(tmp_path).configured({"alias.hang": "!sleep 600"}).run("hang")

    def take():
        with interrupted_by(stop):
            ahead.take(wish, tmp_path / "wanted")

    ahead = Ahead(tmp_path / "ahead", Trash(tmp_path / "trash"), write, give_back=pytest.fail)
    ahead.begin(wish)
    assert begun.wait(60)
    with ThreadPoolExecutor() as pool:
        taking = pool.submit(take)
        stop.request(Failure(reason=Reason.INTERRUPTED, detail="Stopped."))
        with pytest.raises(Blocked, match="Stopped"):
            taking.result(60)
    until(lambda: not any((tmp_path / "ahead").iterdir()), "its removal")


def test_guesses_that_fail_leave_nothing_behind(tmp_path):
    begun = threading.Event()

    def write(folder, _):
        folder.mkdir()
        begun.set()
        raise RuntimeError("can't start new thread")

    ahead = Ahead(tmp_path / "ahead", Trash(tmp_path / "trash"), write, give_back=pytest.fail)
    ahead.begin(Wish("commit", "base", b""))
    assert begun.wait(60)
    until(lambda: not any((tmp_path / "ahead").iterdir()), "its removal")
