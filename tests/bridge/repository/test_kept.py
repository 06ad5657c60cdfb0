"""Kept work, evidence, result branches and diffs."""

from uuid import uuid4

import pytest

from bridge.repository import diff_events
from workflow.protocol import limits
from workflow.protocol.node import EarlierWork

BRANCH = "heyaira/1-fix"


def earlier(shop, script):
    attempt = uuid4()
    shop.work(script, attempt=attempt)
    return EarlierWork(attempt=attempt, base=shop.base, commit=None)


def test_a_correction_starts_from_the_newest_attempt_that_kept_anything(shop):
    never_ran = EarlierWork(attempt=uuid4(), base=shop.base, commit=None)
    attempts = [never_ran, earlier(shop, "true"), earlier(shop, "echo half > a"), earlier(shop, "touch b")]
    assert shop.changes(shop.bridge.kept.starting_point(1, shop.base, attempts)) == {"a": "added"}
    assert shop.bridge.kept.starting_point(1, shop.base, attempts[:2]).commit == shop.base


@pytest.mark.parametrize("move", ["commit -qam Newer", "commit -qa --amend -m Rewritten"])
def test_kept_work_is_carried_onto_a_new_base_with_its_conflicts_marked(shop, move):
    work = earlier(shop, "echo half > a; echo agent > add.sh")
    shop.base = shop.sh(f"echo user | tee add.sh > test.sh; git {move}; git rev-parse HEAD")
    start = shop.bridge.kept.starting_point(1, shop.base, [work])
    assert (shop.changes(start), start.conflicts) == ({"a": "added", "add.sh": "changed"}, ["add.sh"])
    assert b"<<<<<<<" in shop.read(start, "add.sh")
    assert shop.sh(f"git log -1 --format=%P {start.commit}") == shop.base


def test_evidence_is_committed(shop, tmp_path):
    (log := tmp_path / "log").write_bytes(b"x" * (2 * limits.MIB))
    attempt = uuid4()
    commit = shop.bridge.kept.evidence(1, attempt, {'logs/"é"\n': log, "verdict.json": b"{}"})
    assert shop.sh(f"git rev-parse refs/heyaira/1/evidence/{attempt}") == commit
    assert shop.bridge.objects.read(commit, 'logs/"é"\n') == log.read_bytes()


def test_the_result_branch_follows_corrections(shop):
    for work in (shop.work("touch a"), shop.work("touch b")):
        assert [shop.bridge.branches.move(1, BRANCH, work.commit) for _ in range(2)] == [BRANCH] * 2
        assert shop.sh(f"git rev-parse {BRANCH}") == work.commit


@pytest.mark.parametrize(
    "act",
    [f"git switch -q {BRANCH}", f"git worktree add -q ../side {BRANCH}", f"git branch -f {BRANCH} main"],
)
def test_a_result_branch_that_the_user_took_over_is_left_alone(shop, act):
    first, second = shop.work("touch a").commit, shop.work("touch b").commit
    shop.bridge.branches.move(1, BRANCH, first)
    theirs = shop.sh(f"{act}; git rev-parse {BRANCH}")
    assert shop.bridge.branches.move(1, BRANCH, second) == f"{BRANCH}-2"
    shop.bridge.branches.remove(BRANCH, first)
    shop.bridge.branches.remove(f"{BRANCH}-2", second)
    assert shop.sh("git for-each-ref --format='%(objectname)' refs/heads/heyaira; git status -s") == theirs


@pytest.mark.parametrize("taken", [BRANCH, "heyaira", f"{BRANCH}/mine"])
@pytest.mark.parametrize("packed", ["true", "git pack-refs --all"])
def test_a_name_that_is_taken_is_not_used(shop, taken, packed):
    shop.sh(f"git branch {taken}; {packed}")
    commit = shop.work("touch a").commit
    name = shop.bridge.branches.move(1, BRANCH, commit)
    assert shop.sh(f"git rev-parse {name} {taken}").split() == [commit, shop.base]


def test_a_diff_names_every_kind_of_change_whatever_the_attributes_say(shop):
    script = r"""mv test.sh moved.sh; printf '++ x\ndiff --git a b\n' > add.sh
        printf '\0' > bin; echo '* -diff' > .gitattributes"""
    (diff,) = diff_events(shop.bridge.objects, shop.base, shop.work(script).commit, "test.sh".__eq__)
    assert [(f.path, f.old_path, f.status, f.added, f.removed, f.guarded) for f in diff.files] == [
        (".gitattributes", None, "added", 1, 0, False),
        ("add.sh", None, "modified", 2, 1, False),
        ("bin", None, "added", 0, 0, False),
        ("moved.sh", "test.sh", "renamed", 0, 0, True),
    ]


def test_a_huge_diff_keeps_heads_and_tails_and_counts_the_rest(shop, monkeypatch):
    monkeypatch.setattr(limits, "DIFF_FILES", 2)
    work = shop.work("seq 100000 > a; head -c 500000 /dev/zero | tr '\\0' x > b; seq 100000 > c")
    (diff,) = diff_events(shop.bridge.objects, shop.base, work.commit, lambda _: False)
    assert ([(f.added, f.cut) for f in diff.files], diff.files_left_out) == ([(100000, True), (1, True)], 1)
    assert "\n+1\n" in diff.files[0].patch and diff.files[0].patch.endswith("+100000\n")
