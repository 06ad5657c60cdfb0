"""Git commands that stay running answer as a new process would."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import Mock
from uuid import uuid4

import psutil
import pytest

from bridge.errors import Blocked
from bridge.repository import standing
from tests.bridge.repository.workspaces import Workspace, sh
from tests.harness.waiting import until

FILES = {"a.b": b"1", "a/b/c": b"2", "a0": b"", "é": b"3"}


def running_for(shop):
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if str(shop.path) in " ".join(child.environ().values()):
                found.append(child)
    return found


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_written_objects_are_those_that_git_would_write(tmp_path, object_format):
    commit = "git add .; git -c user.name=A -c user.email=a@example.com commit -qm Files"
    files = "mkdir -p a/b; printf 1 > a.b; printf 2 > a/b/c; : > a0; printf 3 > é"
    sh(f"git init -q --object-format={object_format} user; cd user; {files}; {commit}", tmp_path)
    shop = Workspace(tmp_path / "user", tmp_path / "state")
    evidence = shop.bridge.kept.evidence(1, uuid4(), FILES)
    assert shop.sh(f"git diff-tree HEAD {evidence}; git fsck --strict 2>&1") == ""
    assert shop.sh(f"git rev-parse {evidence}^{{tree}}") == shop.sh("git rev-parse HEAD^{tree}")


def test_a_name_is_resolved_anew_each_time(shop):
    for step in ("true", "git pack-refs --all", "git gc -q --prune=now", "git switch -qc other"):
        moved = shop.sh(f"git commit -q --allow-empty -m Newer; {step}; git rev-parse HEAD")
        assert shop.bridge.source.resolve(None) == moved
    for name in ("absent", "main\nmain", "main^{tree}", "main main", "--all", "0" * 40):
        assert shop.bridge.source.find(name) is None
        assert shop.bridge.source.find("HEAD") == moved


def test_a_repository_that_was_replaced_gets_every_object(shop):
    shop.bridge.kept.evidence(1, uuid4(), FILES)
    shop.sh("git gc -q")
    shop.bridge.kept.evidence(2, uuid4(), FILES)
    sh(f"mv {shop.path} old; git clone -q --no-local old {shop.path}", shop.path.parent)
    evidence = shop.bridge.kept.evidence(3, uuid4(), FILES)
    assert shop.sh(f"git fsck --strict 2>&1; git show {evidence}:a/b/c") == "2"


def test_a_refusal_or_a_killed_process_spoils_no_later_request(shop):
    with pytest.raises(Blocked, match="nonexistent object"):
        shop.bridge.source.set_ref("refs/heyaira/a", "1" * 40)
    shop.bridge.source.set_ref("refs/heyaira/a", shop.base)
    for process in (killed := running_for(shop)):
        process.kill()
    assert killed
    until(lambda: all(process.status() == psutil.STATUS_ZOMBIE for process in killed), "their end")
    shop.bridge.source.set_ref("refs/heyaira/b", shop.base)
    assert shop.sh("git rev-parse refs/heyaira/a refs/heyaira/b").split() == [shop.base] * 2


def test_threads_get_their_own_answers_and_every_process_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(standing, "_LIFETIME_SECONDS", 0.1)
    shop = Workspace.made_in(tmp_path)
    contents = [str(number).encode() for number in range(300)]
    with ThreadPoolExecutor(8) as threads:
        ids = list(threads.map(shop.bridge.objects.writer.blob, contents))
    assert shop.bridge.objects.blobs(ids) == contents
    until(lambda: not running_for(shop), "their end")


def test_a_commit_that_was_pruned_is_not_listed_as_its_parent(shop):
    objects = shop.bridge.objects
    pruned = objects.overlay(shop.base, shop.base, [], {"added": b"1"})
    shop.sh("git prune")
    with pytest.raises(Blocked, match="ls-tree"):
        objects.files(pruned)


def test_where_no_thread_can_start_work_is_still_kept_and_no_process_stays(tmp_path, monkeypatch):
    shop = Workspace.made_in(tmp_path)
    before = set(running_for(shop))
    monkeypatch.setattr(threading.Thread, "start", Mock(side_effect=RuntimeError("can't start new thread")))
    shop.bridge.checkouts.expect(shop.base, shop.base)
    evidence = shop.bridge.kept.evidence(1, uuid4(), FILES)
    assert shop.sh(f"git show {evidence}:a/b/c") == "2"
    assert set(running_for(shop)) <= before
