"""Users' repositories through a real stack and its sandbox, with synthetic agents."""

import shutil

import pytest

from bridge.policy.allow import runtime_for
from tests.bridge.repository.workspaces import sh
from tests.harness.agents import CHECK, FIXES, WRONG, by_attempt, then
from tests.harness.repositories import SAMPLE


def test_an_untracked_env_file_reaches_the_checks_and_no_commit_diff_or_log(stack):
    user = stack.repository()
    (user.path / ".env").write_text("TOKEN=correct-horse-battery\n")
    agent = then(FIXES, "cat .env", "git add -f .", "git commit -m All")
    task = stack.run(agent, f"grep horse .env && {CHECK}", repository=user, policy={"copy": [".env"]}).wait()
    assert task.phase == "done", task
    stored = sh("git cat-file --batch-all-objects --batch", user.path)
    assert "horse-battery" not in stored + task.log() + str(stack.get(f"tasks/{task.id}/diff"))


def test_the_user_has_the_result_branch_checked_out_when_the_correction_arrives(stack, gate):
    task = stack.run(by_attempt(WRONG, then(gate.command, FIXES)))
    gate.reached()
    user, first = task.repository, task.refresh().candidate
    user.git("switch", first.branch)
    gate.open()
    assert (task.wait().phase, task.candidate.branch) == ("done", f"{first.branch}-2")
    assert (user.git("rev-parse", "HEAD"), user.git("status", "--porcelain")) == (first.sha, "")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_submodule_lfs_and_signing_in_a_monorepo_folder(stack):
    library, user = (
        stack.repository(),
        stack.repository({f"api/{name}": text for name, text in SAMPLE.items()}),
    )
    script = f"""git -c protocol.file.allow=always submodule add {library.path} library
        git lfs install --local; git lfs track '*.bin'; echo large > a.bin; git add .; git commit -m All
        git config commit.gpgSign true; git config gpg.program false"""
    sh(script, user.path)
    agent = then(FIXES, "git -C ../library log", "git commit -am Fix")
    check = f"{CHECK} && test -f ../library/add.sh && grep -x large ../a.bin"
    task = stack.run(agent, check, repository=user, workdir="api").wait()
    assert task.phase == "done", task.log()
    assert task.act("merge", squash=True).wait().merge.state == "merged"
    assert (user.git("diff", "--name-only", "HEAD^"), user.git("status", "--porcelain")) == ("api/add.sh", "")


def test_no_worker_reads_held_out_files_even_after_they_were_another_tasks_base(stack):
    user = stack.repository()
    user.git("switch", "--create", "acceptance")
    user.commit({"hidden.sh": f"# marmalade\n{CHECK}\n"})
    assert stack.run(repository=user).wait().phase == "done"
    user.git("switch", "main")
    looks = f"""git cat-file --batch-all-objects --batch; git -C {user.path} show acceptance
        for store in $(find {stack.home.path} -name pack); do
            GIT_OBJECT_DIRECTORY=$store/.. git cat-file --batch-all-objects --batch
        done"""
    criterion = {"command": "sh hidden.sh", "held_out": {"ref": "acceptance", "paths": ["hidden.sh"]}}
    task = stack.run(
        f"{{ {looks}; }} 2>&1 | tr -cd '[:print:]'; {FIXES}", None, repository=user, criteria=[criterion]
    )
    assert task.wait().phase == "done"
    assert "2 + 3 gave" in task.log() and "marmalade" not in task.log()


def test_a_refused_merge_is_one_clear_line_and_may_be_asked_again(stack):
    task = stack.run().wait()
    (task.repository.path / "add.sh").write_text("mine\n")
    (line,) = [
        line for line in stack.cli("merge", task.id, exits=2).stderr.splitlines() if "not merged" in line
    ]
    assert "uncommitted work" in line and "add.sh" in line
    task.repository.git("stash")
    assert task.act("merge").wait().merge.commit == task.repository.git("rev-parse", "main")


def test_a_profiles_instructions_and_skills_may_lie_behind_links(stack):
    user = stack.repository(SAMPLE | {"AGENTS.md": "Be brief.\n", "shared/SKILL.md": "description: Sums.\n"})
    sh("ln -s AGENTS.md CLAUDE.md; ln -s shared sums", user.path)
    user.commit({})
    agent = then("cat", FIXES)
    stack.post(
        "profiles", name="linked", runtime=runtime_for(agent), instructions=["CLAUDE.md"], skills=["sums"]
    )
    task = stack.run(agent, repository=user, dispatch={"worker": "linked"}).wait()
    assert task.phase == "done", task
    assert "Be brief." in task.log() and ": Sums." in task.log()
