"""What each release stored still opens, whole. Mend a failure with a migration, never in the folder."""

import json
import shutil
from pathlib import Path

import pytest

from bridge.attempts.outbox import Outbox
from bridge.daemon.claim_key import ClaimKey
from bridge.home import BridgeHome
from bridge.link import load_membership
from bridge.policy.earlier import honoured_settings
from bridge.policy.file import load_policy
from bridge.policy.handover import runtimes_in_use
from bridge.report import last_report
from heyaira.cli.launch.last_run import LastRun
from heyaira.stack.launch import Settings
from heyaira.stack.preparation import read_record, stamp_file
from tests.harness.repositories import Repository
from tests.harness.stack import Stack
from tests.harness.waiting import until
from workflow.protocol.jobs import JobResult


@pytest.fixture(params=["0.1"])
def stored(request):
    return Path(__file__).with_name(request.param)


@pytest.fixture
def stack(stored, tmp_path):
    stack = Stack(tmp_path)
    shutil.copytree(stored / "home", stack.home.path, dirs_exist_ok=True)
    for handover in stack.home.bridge.glob("handovers/*"):
        handover.write_text(handover.read_text().replace("$HOME", stack.env["HOME"]))
    stack.shop = Repository(tmp_path / "user/shop")
    stack.shop.git("fetch", "--update-head-ok", stored / "shop.bundle", "+refs/*:refs/*")
    yield stack
    stack.down()


def within(old, new):
    """A later release may add fields, but must lose and change none."""
    if isinstance(old, dict):
        return {key: within(value, new[key]) for key, value in old.items()}
    if isinstance(old, list):
        return [within(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_files_are_read_whole(stored, stack):
    """Most of these readers take what they cannot read for missing, so each value is looked at."""
    home = BridgeHome(stack.home.path)
    policy = load_policy(home)
    assert policy.account("claude", "work") and policy.mcp_servers["notes"].args and policy.hooks["slow"].on
    setups = [settings.setup for settings in honoured_settings(home, "shop", policy.workspaces["shop"])]
    assert setups == ["true # replaced", "true"]
    assert runtimes_in_use(home) == {"learner", "judge", "asker", "slow"}
    assert (load_membership(home).name, last_report(home).slots) == ("local", 2)
    assert str(ClaimKey(home.state / "claim-key").value) == (stored / "home/bridge/claim-key").read_text()
    assert Settings.last(stack.home).url == read_record(stack.home.client)["url"]
    assert read_record(stamp_file(stack.home))["version"].startswith(stored.name)
    [last_run] = home.root.glob("last-runs/*")
    assert LastRun(**json.loads(last_run.read_bytes())).agent["runtime"] == "slow"

    [result], [events] = home.outbox.glob("*.result"), home.outbox.glob("*.jsonl")
    assert JobResult.model_validate_json(result.read_bytes()).result.kind == "announced"
    before = events.read_bytes()
    outbox = Outbox.reopen(events)
    assert events.read_bytes() == before and outbox.began and outbox.ended.work
    assert outbox.assignment.contract.digest == outbox.assignment.contract_digest


def test_receipt_still_holds(stored, stack):
    checked = stack.cli_json(
        "receipt", "verify", stored / "receipt.json", "--repo", stack.shop.path, "--rerun"
    )
    assert (
        checked["digest"]
        == json.loads((stored / "answers.json").read_bytes())["tasks/1"]["receipt"]["digest"]
    )


def test_restored_server_and_node_carry_on(stored, stack):
    outbox = stack.home.bridge / "outbox"
    [events] = outbox.glob("*.jsonl")
    unsent = Outbox.reopen(events)
    stack.cli("restore", stored / "backup.zip")
    stack.up()
    assert stack.home.receipt_key.read_bytes() == (stored / "home/receipt-key.pub").read_bytes()
    for route, answer in json.loads((stored / "answers.json").read_bytes()).items():
        assert within(answer, stack.get(route)) == answer, route
    assert stack.get("tasks/1/receipt")["envelope"] == json.loads((stored / "receipt.json").read_bytes())
    assert [task["labels"] for task in stack.get("tasks", search="café")["tasks"]] == [["old"]]

    until(lambda: not any(outbox.iterdir()), "the outbox to be delivered")
    replayed = stack.task(unsent.assignment.contract.task).wait()
    assert replayed.attempts[0].commit == unsent.ended.work.commit
    if replayed.blocker:  # Its lease has run out, unless the folder was made just now.
        replayed.act("retry")
    assert stack.shop.read(replayed.wait().candidate.sha, "half.txt") == "half"

    answered = stack.task(2).act("retry", note="Yes.").wait()
    # Still the first revision: the digests of contract and policy come out as they did.
    assert [(task.phase, task.contract.revision) for task in (replayed, answered)] == [("done", 1)] * 2
    assert stack.task(1).act("merge").wait().merge.state == "merged"
