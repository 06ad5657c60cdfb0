"""Repositories as people have them."""

import os
import shutil
from uuid import uuid4

import pytest

from bridge.errors import Blocked
from bridge.repository import diff_events
from tests.bridge.repository.workspaces import Workspace, sh
from tests.harness.repositories import Repository

SUBMODULE = "git -c protocol.file.allow=always submodule --quiet"
TRIPWIRE = "printf '#!/bin/sh\\ntouch %s/../ran; exit 1' \"$PWD\" > ../trip; chmod +x ../trip"


@pytest.fixture
def upstream(tmp_path):
    repository = Repository(tmp_path / "upstream")
    repository.commit({"docs/old.md": "first\n"})
    repository.commit({"docs/old.md": "second\n"})
    sh(
        "git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true",
        repository.path,
    )
    return repository


def goes_all_the_way(shop):
    work = shop.work(
        "git log --oneline; git status; cat docs/old.md; echo fixed > add.sh; git commit -qam Fix; touch b"
    )
    assert (shop.changes(work), shop.notes) == ({"add.sh": "changed", "b": "added"}, [])
    judged = shop.checkout(work.commit)
    assert sh("cat add.sh; git status --porcelain; git log -3 --format=%s", judged.path).split() == [
        "fixed",
        "Work",
        "Fix",
        "Change",
    ]
    assert shop.bridge.branches.move(1, "heyaira/1-fix", work.commit) == "heyaira/1-fix"
    shop.bridge.kept.evidence(1, uuid4(), {"log": b"passed"})


@pytest.mark.parametrize(
    ("options", "then"),
    [
        ("--depth 1", ""),
        ("--filter=blob:none --no-checkout", ""),
        ("--filter=tree:0 --no-checkout", ""),
        ("--sparse", ""),
        ("--bare", ""),
        ("--separate-git-dir elsewhere", ""),
        ("--reference upstream", ""),
        ("-c core.autocrlf=true -c core.fileMode=false -c user.useConfigOnly=true", ""),
        ("", "git switch -q --detach"),
        ("", "cd ..; mv user main; git -C main worktree add -q ../user"),
        ("", f"{TRIPWIRE}; git config commit.gpgSign true; git config gpg.program $PWD/../trip"),
        (
            "",
            f"{TRIPWIRE}; cp ../trip .git/hooks/reference-transaction; cp ../trip .git/hooks/post-checkout",
        ),
    ],
)
def test_kinds_of_clone(upstream, tmp_path, options, then):
    sh(f"git clone -q {options} file://{upstream.path} user; cd user; {then}", tmp_path)
    goes_all_the_way(Workspace(tmp_path / "user", tmp_path / "state"))
    assert not (tmp_path / "ran").exists()


def test_a_url_workspace_follows_its_remote(upstream, tmp_path):
    shop = Workspace(f"file://{upstream.path}", tmp_path / "state")
    goes_all_the_way(shop)
    newer = upstream.commit({"a": "a"})
    shop.bridge.source.refresh()
    assert shop.bridge.source.resolve("main") == shop.bridge.source.resolve(None) == newer
    assert upstream.path in shop.bridge.hidden
    with pytest.raises(Blocked, match="needs a workspace with a `path`"):
        shop.checkout().copy_in(["config"])


def test_sha256_and_an_odd_folder_name(tmp_path):
    folder = tmp_path / 'my: "répo" [1]'
    (folder / "user").mkdir(parents=True)
    sh("git init -q --object-format=sha256 -b main", folder / "user")
    goes_all_the_way(Workspace.made_in(folder, {"add.sh": "", "docs/old.md": ""}))


def test_a_shallow_clone_that_is_deepened_later(upstream, tmp_path):
    sh(f"git clone -q --depth 1 file://{upstream.path} user", tmp_path)
    shop = Workspace(tmp_path / "user", tmp_path / "state")
    assert sh("git rev-list --count HEAD", shop.checkout().path) == "1"
    shop.sh("git fetch -q --unshallow")
    assert sh("git rev-list --count HEAD", shop.checkout().path) == "3"


def test_links_modes_and_any_file_name(shop):
    names = [
        "a b",
        "é",
        "new\nline",
        'q"uote',
        "-dash",
        ":colon",
        "back\\slash",
        "*",
        "tab\t",
        os.fsdecode(b"\xff"),
    ]
    names = names[:-1] if os.uname().sysname == "Darwin" else names
    listing = " ".join(f"'./{name}'" for name in names)
    work = shop.work(f'for f in {listing}; do echo x > "$f"; done; chmod +x add.sh; ln -sf /nowhere test.sh')
    assert shop.changes(work) == dict.fromkeys(names, "added") | {"add.sh": "changed", "test.sh": "changed"}
    judged = shop.checkout(work.commit)
    assert (
        os.access(judged.path / "add.sh", os.X_OK) and str((judged.path / "test.sh").readlink()) == "/nowhere"
    )
    sh(f"rm {listing}", judged.path)
    assert sorted(judged.restore()) == sorted(names)
    (diff,) = diff_events(shop.bridge.objects, shop.base, work.commit, lambda _: False)
    assert sum(file.patch.endswith("\n+x\n") for file in diff.files) == len(names)


def test_a_file_becomes_a_folder_and_back(tmp_path):
    shop = Workspace.made_in(tmp_path, {"a": "a", "d/b": "b", "e/c": "c"})
    work = shop.work("rm -r a d; mkdir a; touch a/x d; mv e f; ln -s f e")
    assert sorted(shop.bridge.objects.files(work.commit)) == ["a/x", "d", "e", "f/c"]


def test_kept_work_outlives_a_rewritten_history_and_gc(shop):
    shop.bridge.kept.pin(shop.base)
    running, work = shop.checkout(), shop.work("echo fixed > add.sh")
    shop.sh("git commit -q --amend -m Rewritten; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert sh("git log --format=%s", running.path) == "Change"
    assert (shop.checkout(work.commit).path / "add.sh").read_text() == "fixed\n"


@pytest.fixture
def with_submodule(upstream, tmp_path):
    add = f"{SUBMODULE} add ../upstream 'vendor/a lib'; git commit -qm Submodule"
    return Workspace.made_in(tmp_path, then=add)


def test_a_submodule_is_checked_out_and_guarded(with_submodule):
    shop = with_submodule
    work = shop.work(
        'git submodule update --init; cat vendor/*/docs/old.md; test -z "$(git status -s)"; touch a'
    )
    assert shop.changes(work) == {"a": "added"}
    judged = shop.checkout(work.commit)
    sh("cd vendor/*; echo x > add.sh; rm .git/HEAD; mkfifo .git/HEAD", judged.path)
    assert judged.restore() == ["vendor/a lib/add.sh"]
    sh("rm -r vendor", judged.path)
    assert judged.changed() == ["vendor/a lib"]
    assert len(judged.restore()) == 3 and judged.changed() == []


def test_work_inside_a_submodule_is_kept(with_submodule):
    shop = with_submodule
    work = shop.work("cd vendor/*; echo fixed > add.sh")
    assert shop.changes(work) == {"vendor/a lib": "changed"} and "push its commit" in shop.notes[0]
    assert (shop.checkout(work.commit).path / "vendor/a lib/add.sh").read_text() == "fixed\n"
    assert shop.sh("git status --porcelain") == ""
    assert shop.changes(shop.work("rm -rf vendor")) == {"vendor/a lib": "deleted"}


def test_a_submodule_is_fetched_for_a_url_and_stays_empty_if_the_user_left_it_so(with_submodule, tmp_path):
    remote = Workspace(f"file://{with_submodule.path}", tmp_path / "state")
    assert (remote.checkout().path / "vendor/a lib/add.sh").exists()
    sh("git clone -q user plain", tmp_path)
    assert not Workspace(tmp_path / "plain", tmp_path / "state").work('test -z "$(ls vendor/*)"').changed


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_lfs(tmp_path):
    track = (
        "git lfs install --local; git lfs track '*.bin'; echo large > a.bin; git add .; git commit -qm LFS"
    )
    shop = Workspace.made_in(tmp_path, then=f"{track}; rm .git/hooks/*")
    work = shop.work("""grep -qx large a.bin; test -z "$(git status -s)"; echo larger > b.bin
        git config -f .lfsconfig lfs.fetchexclude '*'""")
    assert shop.changes(work) == {"b.bin": "added", ".lfsconfig": "added"}
    assert shop.read(work, "b.bin").startswith(b"version https://git-lfs")
    judged = shop.checkout(work.commit)
    assert (sh("cat a.bin b.bin", judged.path), judged.changed()) == ("large\nlarger", [])
    assert shop.sh("ls .git/hooks; git status -s") == ""
    assert sh("cat a.bin", Workspace(f"file://{shop.path}", tmp_path / "state").checkout().path) == "large"
    shop.sh("rm -r .git/lfs/objects")
    with pytest.raises(Blocked, match=r"a\.bin"):
        shop.checkout()
