import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bridge.errors import Blocked
from tests.bridge.repository.workspaces import sh

EVERYTHING = "git for-each-ref refs/heads; git status -s --ignored; git diff HEAD; cat * 2> /dev/null || true"


def refused(node, work, match, **changes):
    before = node.sh(EVERYTHING)
    with pytest.raises(Blocked, match=match):
        node.merge(work, **changes)
    assert node.sh(EVERYTHING) == before


@pytest.mark.parametrize("squash", [False, True])
def test_an_unmoved_target_gets_the_verified_tree_once(node, squash):
    work = node.accepted("echo fixed > add.sh", check="false")
    merged = node.merge(work, squash=squash)
    assert merged == node.merge(work, squash=squash) == node.merge(work, squash=not squash)
    assert (merged.into, merged.commit) == ("main", node.sh("git rev-parse main"))
    assert node.sh("git log -1 --format=%P").split() == [work.contract.base, work.commit][: 2 - squash]
    shown = node.sh("git log -1 --format='%an %s %(trailers:key=HeyAira-Receipt)'")
    assert shown == "Test Add é HeyAira-Receipt: sha256:1"
    assert node.sh(f"git diff {work.commit}; git status -s; git branch; cat add.sh") == "* main\nfixed"


def test_the_receipts_commit_is_merged_and_not_the_branchs_tip(node):
    work = node.accepted("touch verified")
    node.sh(
        f"git switch -q {work.branch}; touch smuggled; git add .; git commit -qm More; git switch -q main"
    )
    node.merge(work)
    assert node.sh(f"ls; git log -1 --format=%s {work.branch}").split() == [
        "add.sh",
        "test.sh",
        "verified",
        "More",
    ]


def test_a_moved_target_must_pass_the_commands(node):
    work = node.accepted("touch a", check="test -f a && ! grep broken b")
    node.user.commit({"b": "broken"})
    refused(node, work, "(?s)main has moved.*exited with code 1.*broken")
    node.user.commit({"b": "mended"})
    node.merge(work)
    assert node.sh("ls a; cat b").split() == ["a", "mended"]
    assert node.shop.bridge.checkouts.names() == []


def test_a_target_that_moves_during_the_commands_is_tested_again(node, gate):
    work = node.accepted("touch a", check=f"{gate.command} && test ! -e c")
    node.user.commit({"b": ""})
    with ThreadPoolExecutor() as lane:
        merging = lane.submit(node.merge, work)
        gate.reached()
        tip = node.user.commit({"c": ""})
        gate.open()
    assert "does not pass" in str(merging.exception())
    assert (node.sh("git rev-parse main"), gate.arrivals) == (tip, 2)


def test_a_conflict_is_refused(node):
    work = node.accepted("echo agent > add.sh")
    node.user.commit({"add.sh": "user"})
    refused(node, work, r"conflicts with main in add\.sh")


@pytest.mark.parametrize(
    "uncommitted",
    [
        "echo mine > add.sh",
        "echo mine > add.sh; git add add.sh",
        "echo mine > add.sh; git config merge.autoStash true",
        "echo mine > add.sh; git update-index --assume-unchanged add.sh",
        "echo mine > test.sh",
        "echo mine > new",
        "echo mine > new; echo new > .git/info/exclude",
        "mkdir new; echo mine > new/file",
    ],
)
def test_uncommitted_work_is_never_overwritten(node, uncommitted):
    work = node.accepted("echo agent | tee add.sh > new; rm test.sh")
    node.sh(uncommitted)
    refused(node, work, "would overwrite uncommitted work")


def test_other_uncommitted_work_stays_and_nothing_asks_or_runs(node):
    work = node.accepted("touch a")
    node.sh("""echo mine > add.sh; echo staged > b; git add b; git config --remove-section user
        git config commit.gpgSign true; git config gpg.program false; git config merge.ff false
        git config merge.verifySignatures true; git config branch.main.mergeOptions --squash
        printf '#!/bin/sh\\ntouch ran' > .git/hooks/post-merge; chmod +x .git/hooks/post-merge""")
    assert node.merge(work).commit == node.sh("git rev-parse HEAD")
    assert node.sh("git status -s; ls a").split() == ["M", "add.sh", "A", "b", "a"]


def test_into_another_branch_wherever_it_is_checked_out(node):
    work = node.accepted("touch a")
    node.sh("git branch release; git worktree add -qb side ../side; git switch -q --detach")
    refused(node, work, "Name one with --into")
    refused(node, work, "no branch named 'absent'", into="absent")
    assert node.merge(work, into="release").commit == node.sh("git rev-parse release")
    node.merge(work, into="side")
    assert node.sh("ls ../side/a; test ! -e a; git -C ../side status -s") == "../side/a"


def test_a_branch_in_the_middle_of_a_rebase_is_left_alone(node):
    work = node.accepted("touch a")
    node.sh("git rebase -q --root --exec false || true")
    refused(node, work, "being rebased", into="main")


def test_dependents_merge_cleanly_after_their_parents_were_squashed(node):
    first = node.accepted("echo 1 > a")
    second, third = node.accepted("echo 2 > a", after=[first]), node.accepted("touch b", after=[first])
    for work in (first, second, third):
        node.merge(work, squash=True)
    assert node.sh("cat a b; git rev-list --count main").split() == ["2", "4"]
    assert node.shop.bridge.objects.read(node.pin(after=[first]).base, "a") == b"2\n"


def test_after_a_rewritten_history_only_a_squash_is_taken(node):
    work = node.accepted("touch a")
    node.sh("git rm -q test.sh; git commit -q --amend -m Rewritten")
    refused(node, work, "Use --squash")
    node.merge(work, squash=True)
    assert node.sh("ls").split() == ["a", "add.sh"]


def test_a_url_workspace_merges_by_pushing(node):
    origin = node.remote()
    node.allow(url=f"file://{origin}")
    work = node.accepted("touch a")
    assert node.merge(work).commit == node.merge(work).commit == sh("git rev-parse main", origin)
    assert sh("git rev-parse main^2", origin) == work.commit


STAND_IN_GH = """#!/bin/sh
cd "$(dirname "$0")"
case $2 in
    list) cat url 2> /dev/null || true ;;
    create) { echo "$@"; cat; } >> created; echo https://forge.invalid/pull/1 | tee url ;;
esac
"""


def test_a_pull_request_through_a_stand_in_gh_and_a_local_remote(node, monkeypatch):
    origin, work = node.remote(), node.accepted("touch a")
    (node.folder / "gh").write_text(STAND_IN_GH)
    (node.folder / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{node.folder}:{os.environ['PATH']}")
    for _ in range(2):
        assert node.merge(work, pull_request=True).url == "https://forge.invalid/pull/1"
    assert (node.folder / "created").read_text() == (
        "pr create --repo=../origin.git --head=heyaira/1 --base=main --title=Add --body-file=-\n| table |"
    )
    assert sh("git rev-parse heyaira/1 main", origin).split() == [work.commit, node.sh("git rev-parse main")]
    node.sh(
        f"git push -q origin $(git commit-tree -p {work.commit} -m More main^{{tree}}):refs/heads/heyaira/1"
    )
    refused(node, work, "commits that the receipt does not cover", pull_request=True)
