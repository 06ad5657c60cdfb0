import json
import shutil

import pytest

from bridge.errors import Blocked
from tests.bridge.repository.workspaces import sh


def test_receipt_result_branch_and_backup_arrive_and_a_repeat_changes_nothing(node):
    origin, vault = node.remote(), node.remote("vault")
    node.allow(push="origin", backup="vault")
    node.sh("printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push")
    work, _unannounced = node.accepted("touch a"), node.accepted("touch b")
    announcement = node.announcement(work)
    for _ in range(2):
        node.perform(announcement)
    receipt = f"git show refs/heyaira/1/receipt/{work.commit}:receipt.json"
    assert json.loads(node.sh(receipt)) == json.loads(sh(receipt, vault)) == announcement.receipt
    assert sh(f"git rev-parse {work.branch}", origin) == work.commit
    assert sh("git for-each-ref refs/heyaira", vault) == node.sh("git for-each-ref refs/heyaira/1/")


def test_a_push_replaces_the_tasks_own_work_and_nobody_elses(node):
    origin = node.remote()
    node.allow(push="origin")
    first = node.accepted("touch a")
    revised = node.shop.work("touch b", task=1).commit
    node.perform(node.announcement(first))
    node.perform(node.announcement(first, candidate=revised))
    assert sh(f"git rev-parse {first.branch}", origin) == revised
    theirs = node.user.commit({"c": ""})
    node.sh(f"git push -qf origin main:{first.branch}")
    with pytest.raises(Blocked, match="push the result branch"):
        node.perform(node.announcement(first))
    assert sh(f"git rev-parse {first.branch}", origin) == theirs


def test_hooks_run_once_even_while_a_push_keeps_failing(node):
    heard = node.folder / "heard"
    hooks = {
        "fails": {"command": f"cat >> {heard}; exit 1"},
        "done": {"command": f"echo done >> {heard}", "on": ["done"], "workspaces": ["shop"]},
        "blocked": {"command": f"echo blocked >> {heard}", "on": ["blocked"]},
        "elsewhere": {"command": f"echo elsewhere >> {heard}", "workspaces": ["other"]},
    }
    node.allow(hooks, push=str(node.folder / "absent.git"))
    announcement = node.announcement(node.accepted("touch a"))
    for _ in range(2):
        with pytest.raises(Blocked, match=r"absent\.git"):
            node.perform(announcement)
    assert heard.read_text() == '{"id": "$(news)"}\ndone\n'


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_large_files_are_pushed_and_merged_with_their_commit(node):
    node.sh("git lfs install --local; git lfs track '*.bin'; git add .; git commit -qm LFS")
    origin = node.remote()
    node.allow(push=f"file://{origin}")
    work = node.accepted("echo large > a.bin")
    node.perform(node.announcement(work))
    assert sh("cat lfs/objects/*/*/*", origin) == "large"
    node.merge(work)
    assert node.sh("cat a.bin; git status -s") == "large"


@pytest.mark.parametrize(("phase", "remembered"), [("done", 0), ("cancelled", 0), ("blocked", 1)])
def test_a_finished_task_leaves_no_record_and_its_merge_still_removes_the_branch(node, phase, remembered):
    work = node.accepted("touch a")
    node.perform(node.announcement(work, phase=phase))
    assert len(list(node.shop.bridge.state.glob("branches/*"))) == remembered
    node.merge(work)
    assert node.sh("git branch --format='%(refname:short)'") == "main"
