"""What a checkout holds, and what it cannot reach."""

import subprocess
import sys

import pytest

from bridge.errors import Blocked
from bridge.repository import open_repository
from bridge.sandbox.probe import find_sandbox
from tests.bridge.repository.workspaces import Workspace, sh
from tests.harness.waiting import until
from workflow.protocol import limits

HELD_OUT = (
    "git switch -qc acceptance; echo held-out > secret; git add .; git commit -qm Hidden; git switch -q main"
)
EVERY_OBJECT = "git cat-file --batch-all-objects --batch"


def test_a_checkout_is_a_working_repository(shop):
    checkout = shop.checkout(shop.work("echo 1 > a").commit)
    assert sh("git status --porcelain; git fsck --strict 2>&1", checkout.path) == ""
    assert sh(
        "echo 2 > a; git diff --name-only; git commit -qam Mine; git log --format=%s", checkout.path
    ).split() == ["a", "Mine", "Work", "Change"]


def test_a_checkout_reads_neither_other_refs_nor_other_attempts_even_once_those_were_checked_out(shop):
    shop.sh(HELD_OUT)
    hidden = shop.bridge.source.resolve("acceptance")
    assert "held-out" in sh(EVERY_OBJECT, shop.bridge.checkouts.make("earlier", hidden, hidden).path)
    shop.checkout(shop.work("echo other-attempt > a").commit)
    checkout = shop.checkout()
    readable = sh(EVERY_OBJECT, checkout.path)
    assert "add.sh" in readable and "held-out" not in readable and "other-attempt" not in readable
    assert checkout.readable == [shop.bridge.state / "histories" / checkout.readable[0].name]


def test_a_commit_cannot_draw_in_an_object_by_naming_it(shop):
    shop.sh(HELD_OUT)
    blob = shop.sh("git rev-parse acceptance:secret")
    work = shop.work(f"""git update-index --add --info-only --cacheinfo 100644,{blob},loot
        git update-ref HEAD $(git commit-tree -p HEAD -m loot $(git write-tree --missing-ok))
        touch a""")
    assert "held-out" not in sh(EVERY_OBJECT, shop.checkout(work.commit).path)


def test_every_known_copy_of_the_repository_is_to_be_hidden(shop, tmp_path):
    shop.sh("git clone -q --bare . ../remote.git; git remote add origin ../remote.git")
    shop.sh("git worktree add -q ../side")
    assert {shop.path, shop.bridge.state, tmp_path / "remote.git", tmp_path / "side"} <= set(
        shop.bridge.hidden
    )


@pytest.mark.parametrize(
    "attributes",
    [
        "* text eol=crlf",
        "* ident",
        "* working-tree-encoding=UTF-16",
        "[attr]text ident\n* text",
        "[attr]mine ident",
    ],
)
def test_a_candidates_attributes_change_no_byte(tmp_path, attributes):
    shop = Workspace.made_in(tmp_path, {".gitattributes": "*.txt text mine\n"})
    work = shop.work(
        f"echo '{attributes}' > .gitattributes; mkdir d; cp .gitattributes d; echo '$Id$' > d/a.txt"
    )
    assert (
        shop.read(work, "d/a.txt") == (shop.checkout(work.commit).path / "d/a.txt").read_bytes() == b"$Id$\n"
    )


def test_the_bases_line_end_rules_hold(tmp_path):
    files = {
        ".gitattributes": "* text=auto\n",
        "odd [dir]/.gitattributes": "*.bat eol=crlf\n",
        "odd [dir]/x/a.bat": "a\n",
    }
    shop = Workspace.made_in(tmp_path, files | {"b.bat": "b\n"})
    checkout = shop.checkout()
    assert [(checkout.path / path).read_bytes() for path in ("odd [dir]/x/a.bat", "b.bat")] == [
        b"a\r\n",
        b"b\n",
    ]
    work = shop.work(r"printf 'c\r\n' > c.txt")
    assert (shop.changes(work), shop.read(work, "c.txt")) == ({"c.txt": "added"}, b"c\n")


def test_a_file_committed_against_its_own_rule_is_no_change(tmp_path):
    rule = (
        "echo '* text' > .gitattributes; touch -t 200001010000 a; git add .gitattributes; git commit -qm Rule"
    )
    shop = Workspace.made_in(tmp_path, {"a": "a\r\n"}, then=rule)
    assert shop.sh("git ls-files --eol a").startswith("i/crlf")
    assert not shop.work("touch a").changed


def test_an_overlay_replaces_files_and_folders_alike(shop):
    other = shop.work("rm add.sh; mkdir add.sh; echo inner > add.sh/a; rm test.sh").commit
    overlay = shop.bridge.objects.overlay(shop.base, other, ["add.sh/a", "test.sh"], {"new": b"bytes"})
    assert sorted(shop.bridge.objects.files(overlay)) == ["add.sh/a", "new"]
    back = shop.bridge.objects.overlay(other, shop.base, ["add.sh"])
    assert list(shop.bridge.objects.files(back)) == ["add.sh"]


def test_checkouts_written_ahead_are_exact_and_never_used_twice(shop, monkeypatch):
    monkeypatch.setattr(limits, "SPARE_FROM_FILES", 1)
    work = shop.work("echo fixed > add.sh; rm test.sh; echo '*.o' > .gitignore; touch left.o")
    for commit, names in [(work.commit, ".git .gitignore add.sh"), (shop.base, ".git add.sh test.sh")] * 2:
        checkout = shop.checkout(commit)
        assert sh("ls -A", checkout.path).split() == names.split()
        assert (checkout.changed(), sh("git status --porcelain; git rev-parse HEAD", checkout.path)) == (
            [],
            commit,
        )
        sh("touch left.o", checkout.path)
        checkout.discard()
    until(lambda: len(list(shop.bridge.state.glob("spares/*"))) == limits.SPARE_CHECKOUTS, "spares")


def test_disk_use_levels_off_as_the_base_moves(shop, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_LAG_COMMITS", 2)
    oldest = shop.checkout()
    for number in range(4 * limits.HISTORIES_KEPT):
        shop.base = shop.sh(f"git commit -q --allow-empty -m {number}; git rev-parse HEAD")
        shop.work("mkdir locked; touch locked/a; chmod 000 locked")
    assert len(list(shop.bridge.state.glob("histories/*"))) == limits.HISTORIES_KEPT + 1
    assert sh("git log --format=%s", oldest.path) == "Change"
    until(lambda: not any(shop.bridge.state.glob("trash/*")), "the trash to empty")


@pytest.mark.parametrize("made", ["true", "mkdir here", "git init -q .; mkdir here", "git init -q here"])
def test_a_folder_that_is_no_repository_with_commits_is_named(tmp_path, made):
    sh(made, tmp_path)
    with pytest.raises(Blocked, match=r"not the root of a usable Git repository|no commits yet"):
        open_repository(tmp_path / "here", tmp_path / "state").source.resolve(None)


FILLS_THE_DISK = """
import os, sys, uuid
from pathlib import Path
from bridge.errors import Blocked
from bridge.repository import freeze, open_repository
small, state = map(Path, sys.argv[1:])
os.system(f"git clone -q {state.parent}/user {small}/user")
repository = open_repository(small / "user", state)
base = repository.source.resolve(None)
checkout = repository.checkouts.make("a", base, base)
(checkout.path / "work").write_bytes(os.urandom(100_000))
os.system(f"cat /dev/zero > {small}/filler 2> /dev/null")
for _ in range(2):
    try:
        work = freeze(checkout, 1, uuid.uuid4(), "Work").work
        before, after = map(repository.objects.files, (base, work.commit))
        print(min(before.items() ^ after.items())[0])
    except Blocked as error:
        print(error.failure.reason)
        (small / "filler").unlink()
print(os.system(f"git -C {small}/user fsck --strict"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a small file system of its own")
def test_a_full_disk_is_named_and_the_work_is_kept_once_there_is_room(shop, tmp_path):
    (small := tmp_path / "small").mkdir()
    wrapper = [find_sandbox().program, "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", small]
    command = [*wrapper, sys.executable, "-c", FILLS_THE_DISK, small, tmp_path / "second"]
    assert subprocess.check_output(command, text=True).split() == ["disk_full", "work", "0"]
