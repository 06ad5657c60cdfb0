"""What a Bridge shows and stores of an attempt that its predecessor left."""

import pytest

from bridge.attempts.attempt import Attempt
from bridge.attempts.outbox import Outbox
from tests.bridge.jobs.conftest import Node
from tests.bridge.node.assignments import assignment, contract
from workflow.protocol import limits
from workflow.protocol.contract import Criterion, HeldOut
from workflow.protocol.phases import Purpose


def left_behind(node, purpose=Purpose.WORK, **terms):
    pinned = node.pin()
    terms = contract(base=pinned.base, policy=pinned.policy, **terms)
    given = assignment().model_copy(
        update={"contract": terms, "contract_digest": terms.digest, "purpose": purpose}
    )
    return Attempt(node.home, Outbox.begin(node.home.outbox, given))


def test_interrupted_work_is_masked_by_what_the_dead_bridge_knew(tmp_path, monkeypatch):
    node = Node(tmp_path)
    node.allow(copy=[".env"], env=["SHOP_TOKEN"])
    node.sh("echo A=swordfish > .env")
    monkeypatch.setenv("SHOP_TOKEN", "marlinspike1")
    dead = left_behind(node)
    context = dead._open()
    checkout = context.checkout(node.shop.base)
    context.confine(checkout)
    dead.outbox.begin_work(node.shop.base)
    (checkout.path / "notes").write_text("swordfish marlinspike1\n")
    monkeypatch.delenv("SHOP_TOKEN")
    attempt = Attempt(node.home, Outbox.reopen(dead.outbox.path))
    attempt.recover()
    assert "+[masked] [masked]" in attempt.outbox.path.read_text()
    assert node.sh(f"git show {attempt.outbox.ended.work.commit}:notes") == "swordfish [masked]****"


@pytest.mark.parametrize("held_out", [None, HeldOut(ref="unseen", paths=["unseen/"], commit="a" * 40)])
def test_long_logs_go_into_git_unless_they_may_quote_held_out_files(tmp_path, held_out):
    node = Node(tmp_path)
    check = Criterion(id="check", kind="command", description="", command="true", held_out=held_out)
    attempt = left_behind(node, Purpose.VERIFY, criteria=[check])
    logs = node.home.attempt(attempt.id) / "logs"
    logs.mkdir(parents=True)
    (logs / "01-check.log").write_bytes(b"." * (limits.LOG_HEAD_BYTES + 1))
    attempt.recover()
    attempt.discard_checkouts()
    assert ("/evidence/" in node.sh("git for-each-ref")) is (held_out is None)
