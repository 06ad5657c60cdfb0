"""Synthetic agents, the real stack."""

from tests.bridge.sandbox.machine import Sleep
from tests.harness.agents import CHECK, FIXES, judges, then
from tests.harness.repositories import SAMPLE


def test_an_agent_sees_no_secret_and_leaves_no_process(stack):
    repository, sleep = stack.repository(), Sleep()
    (repository.path / "untracked.txt").write_text("the user's own")
    private = f"{stack.home.client} {stack.home.node} {repository.path}/untracked.txt"
    agent = then(f"env; cat {private}; touch {repository.path}/planted; setsid {sleep} &", FIXES)
    task = stack.run(agent=agent, repository=repository).wait()
    assert (task.phase, sleep.count()) == ("done", 0), task
    assert "HEYAIRA_TASK_FILE=" in task.log()
    assert not any(text in task.log() for text in (stack.token, "the user's own", "DATABASE_URL"))
    assert not (repository.path / "planted").exists()


def test_a_copied_env_file_serves_the_checks_and_shows_nowhere(stack):
    repository = stack.repository(SAMPLE | {"storefront/notes.txt": "Notes\n"})
    (repository.path / ".env").write_text("TOKEN=swordfish\nAPP=storefront\n")
    task = stack.run(
        agent=then("cat .env", FIXES, "git add --all", "git commit -qm Fix"),
        check=f'. ./.env && echo "token $TOKEN" && [ "$APP" ] && {CHECK}',
        verifier=judges(path="storefront/notes.txt", feedback="It uses swordfish."),
        repository=repository,
        policy={"copy": [".env"]},
    ).wait()
    assert task.phase == "done", task
    assert "token [masked]" in task.log()
    assert "swordfish" not in str(task.json) + task.log() + repository.git("log", "--all", "--patch")


def test_a_check_from_the_server_may_run_no_script_of_the_home_folder(stack):
    script = stack.folder / "user/private-check.sh"
    script.write_text(CHECK)
    task = stack.run(check=f"sh {script}").wait()
    assert (task.reason, task.attempts[0].session_id) == ("missing_tool", None)
    assert f"{script}, which the sandbox hides" in task.blocker.detail
