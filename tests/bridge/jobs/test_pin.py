from concurrent.futures import ThreadPoolExecutor

import pytest

from bridge.errors import Blocked
from tests.bridge.repository.workspaces import sh
from tests.bridge.sandbox.machine import Sleep
from tests.harness.waiting import until
from workflow.protocol.events import Failure

HELD_OUT = {"acceptance": ["hidden/"]}
BRANCH_OFF = """git switch -qc acceptance; mkdir hidden; echo secret > hidden/test; touch hidden/empty
    git add .; git commit -qm Hidden; git switch -q main"""


def refusal(act):
    with pytest.raises(Blocked) as caught:
        act()
    return f"{caught.value.failure.reason}: {caught.value}"


def test_a_branch_is_resolved_at_that_moment_and_kept(node):
    first = node.pin("main").base
    second = node.user.commit({"a": "a"})
    assert first != node.pin("main").base == node.pin().base == second
    node.sh("git reset -q --hard HEAD^; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert node.pin(second).base == second
    assert refusal(lambda: node.pin("mian")).endswith("no branch, tag or commit named 'mian'.")


def test_parents_are_merged_into_the_base(node):
    one, other = node.accepted("touch one"), node.accepted("touch other")
    assert node.pin(after=[one]).base == one.commit
    node.user.commit({"later": ""})
    base = node.pin(after=[one, other]).base
    assert {"one", "other", "later"} <= node.shop.bridge.objects.files(base).keys()
    node.sh(f"test -z $(git rev-list {one.commit} {other.commit} --not {base})")


def test_parents_that_conflict_are_named(node):
    parents = [node.accepted("echo 1 > add.sh"), node.accepted("echo 2 > add.sh")]
    assert refusal(lambda: node.pin(after=parents)) == (
        "dependency_conflict: The work of task 2 conflicts with the base or an earlier parent in add.sh."
    )


def test_a_parent_from_another_node_arrives_through_a_shared_remote(node):
    remote = node.remote()
    elsewhere = sh("git -c user.name=a -c user.email=a@b commit-tree -p main -m Parent main^{tree}", remote)
    sh(f"git branch heyaira/9 {elsewhere}", remote)
    parent = node.accepted("touch a").model_copy(update={"commit": elsewhere})
    assert refusal(lambda: node.pin(after=[parent])).startswith("dependency_unmet")
    node.allow(push="origin")
    assert node.pin(after=[parent]).base == elsewhere


def test_held_out_files_are_pinned(node):
    node.user.commit({"also-empty": ""})
    node.sh(BRANCH_OFF)
    assert node.pin(held_out=HELD_OUT).held_out == {"acceptance": node.sh("git rev-parse acceptance")}
    assert "No file at 'acceptance' matches" in refusal(lambda: node.pin(held_out={"acceptance": ["typo"]}))


@pytest.mark.parametrize(
    "exposure",
    [
        "git merge -q acceptance",
        "git merge -q acceptance; git rm -qr hidden; git commit -qm Removed",
        "echo secret > draft; git add .; git commit -qm Draft; git rm -q draft; git commit -qm Removed",
    ],
)
def test_a_held_out_file_that_the_worker_could_read_is_refused(node, exposure):
    node.sh(f"{BRANCH_OFF}; {exposure}")
    assert "could read the held-out hidden/test in the base" in refusal(lambda: node.pin(held_out=HELD_OUT))


def test_a_stop_ends_a_fetch_that_hangs(node):
    sleep = Sleep()
    node.allow(url=f"file://{node.remote()}")
    sh(f"git config remote.origin.uploadpack '{sleep}; :'", node.shop.bridge.source.path)
    with ThreadPoolExecutor() as pool:
        pinning = pool.submit(refusal, node.pin)
        until(sleep.count, "the remote to hang")
        node.stop.request(Failure(reason="interrupted", detail="Shut down."))
        assert pinning.result(120) == "interrupted: Shut down."
    until(lambda: not sleep.count(), "the remote's process to end")
