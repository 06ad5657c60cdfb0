"""`heyaira run` against the real stack, with synthetic agents."""

import json
import tomllib

from bridge.home import BridgeHome
from bridge.policy.file import edit_policy
from tests.cli.arguments import crew, run
from tests.harness.agents import CHECK, FIXES, WRONG, by_attempt, judges, then, writes
from tests.harness.repositories import SAMPLE
from workflow.protocol.views import TaskDetail


def policy_of(stack, task):
    return tomllib.loads(stack.home.policy.read_text())["workspaces"][task["workspace"]]


def commands_of(task):
    return [criterion["command"] for criterion in task["criteria"] if criterion["command"]]


def test_a_correction_is_followed_to_done_and_the_next_command_is_named(stack, repository):
    (repository.path / "notes.txt").write_text("mine\n")
    ran = stack.cli(*run(by_attempt(WRONG, FIXES)), cwd=repository.path)

    [task] = stack.get("tasks", workspace=repository.path.name)["tasks"]
    steps = [line.split()[1] for line in ran.stderr.splitlines() if line.startswith("  ")]
    assert [step for step in steps if step in ("working", "rejected", "accepted")] == [
        "working",
        "rejected",
        "working",
        "accepted",
    ]
    assert f"Allowed workspace {repository.path.name}" in ran.stderr
    assert "Left out, because not committed: notes.txt" in ran.stderr
    assert ran.stdout.startswith(f"Task {task['id']} done: Make add.sh add\n")
    assert "✓ check-1" in ran.stdout
    assert task["candidate"]["branch"] in ran.stdout
    assert ran.stdout.endswith(f"heyaira merge {task['id']}\n")
    assert repository.read(task["candidate"]["branch"], "add.sh") == "echo $(($1 + $2))"
    assert repository.git("status", "--porcelain") == "?? notes.txt"


def test_any_other_rest_exits_1_with_the_same_document_as_rest_gives(stack, repository):
    task = stack.cli_json(*run(WRONG, "--attempts", "1"), cwd=repository.path, exits=1)

    assert TaskDetail.model_validate(task).blocker.reason == "attempts_exhausted"
    assert task == stack.get(f"tasks/{task['id']}")
    shown = stack.cli("show", task["id"]).stdout
    assert "✗ check-1" in shown
    assert "2 + 3 gave 6" in shown
    assert f"heyaira retry {task['id']} --attempts" in shown


def test_the_first_run_takes_the_usual_check_and_the_next_takes_what_was_last_used(stack):
    repository = stack.repository(SAMPLE | {"Makefile": "test:\n\tsh test.sh\n"})
    first = stack.cli(*run(check=None), "--json", cwd=repository.path)
    assert "the repository's usual test command: `make test`" in first.stderr

    stack.cli(*run(FIXES, "--detach"), cwd=repository.path)
    again = stack.cli("run", "Once more", "--verifier", "none", "--json", cwd=repository.path)
    assert f"the checks last used here: `{CHECK}`" in again.stderr
    assert json.loads(again.stdout)["profiles"] == json.loads(first.stdout)["profiles"]


def test_only_the_first_run_takes_setup_from_the_lock_file(stack):
    repository = stack.repository(SAMPLE | {"package.json": "{}", "package-lock.json": "{}"})
    call = {"cwd": repository.path}

    first = stack.cli(*run(FIXES, "--detach"), **call)
    assert "Setup comes from the lock file: `npm " in first.stderr
    stack.cli(*run(FIXES, "--detach", "--setup", ""), **call)
    assert not policy_of(stack, stack.cli_json(*run(FIXES, "--detach"), **call))["setup"]


def test_commands_and_paths_start_in_the_folder_of_the_call(stack):
    repository = stack.repository({f"pkg/{name}": text for name, text in SAMPLE.items()} | {"pkg/db/a": "a"})
    options = ("--result-file", "out.txt", "--protect", "db/**", "--attempts", "1")
    agent = then(FIXES, writes("out.txt"), writes("db/a"))

    task = stack.cli_json(*run(agent, *options), cwd=repository.path / "pkg", exits=1)

    results = {criterion["id"]: criterion["result"] for criterion in task["criteria"]}
    assert (results["check-1"], results["protected"]) == ("pass", "fail")


def test_setup_copy_and_env_are_saved_and_reach_the_checkout(stack, repository):
    (repository.path / ".env").write_text("PASSWORD=correct-horse\n")
    options = ("--setup", "true", "--copy", ".env", "--env", "SHOP_MODE", "--env", "SHOP_UNSET")
    check = 'test -f .env && test "$SHOP_MODE" = from-this-shell'

    ran = stack.cli(
        *run(FIXES, *options, "--json", check=check),
        cwd=repository.path,
        env={"SHOP_MODE": "from-this-shell"},
    )

    saved = policy_of(stack, json.loads(ran.stdout))
    assert (saved["setup"], saved["copy"], saved["env"][0]) == ("true", [".env"], "SHOP_MODE")
    assert [line.split()[0] for line in ran.stderr.splitlines() if "not exported" in line] == ["SHOP_UNSET"]
    assert "Left out" not in ran.stderr


def test_a_repeated_run_loads_no_schema_and_still_heeds_its_shell_and_a_hand_edit(stack, repository):
    def again(mode):
        check = f'test "$SHOP_MODE" = {mode}'
        env = {"SHOP_MODE": mode, "PYTHONPROFILEIMPORTTIME": "1"}
        ran = stack.cli(*run(FIXES, "--env", "SHOP_MODE", check=check), cwd=repository.path, env=env)
        return " pydantic\n" in ran.stderr

    assert [again("first"), again("second")] == [True, False]
    assert not any("first" in path.read_text() for path in stack.home.path.glob("last-runs/*"))
    edit_policy(BridgeHome(stack.home.path), {("workspaces", repository.path.name): {"env": []}})
    assert again("third")


def test_workspace_gives_the_repository_another_name(stack, repository):
    task = stack.cli_json(*run(FIXES, "--workspace", "named-by-hand"), cwd=repository.path)
    assert (task["phase"], task["workspace"]) == ("done", "named-by-hand")
    assert policy_of(stack, task)["path"] == str(repository.path)


def test_no_sandbox_holds_for_that_task_alone(stack, repository):
    bare = stack.cli_json(*run(FIXES, "--no-sandbox"), cwd=repository.path)
    confined = stack.cli_json(*run(), cwd=repository.path)

    assert {attempt["sandbox"] for attempt in bare["attempts"]} == {"none"}
    assert "none" not in {attempt["sandbox"] for attempt in confined["attempts"]}
    assert "sandbox" not in policy_of(stack, bare)


def test_options_override_the_file_kind_by_kind(stack, repository, tmp_path):
    (file := tmp_path / "task.toml").write_text(
        'title = "Café"\ngoal = "Add."\n'
        '[[criteria]]\nid = "never"\ncommand = "false"\n'
        '[[criteria]]\nid = "tidy"\ndescription = "It is tidy."\n'
    )
    agents = ("--agent-command", FIXES, "--verifier-command", judges(criteria=("goal", "tidy")))

    task = stack.cli_json("run", "--file", file, "--check", CHECK, *agents, cwd=repository.path)

    assert (task["title"], commands_of(task)) == ("Café", [CHECK])
    assert {"tidy", "goal"} < {criterion["id"] for criterion in task["criteria"]}


def test_after_builds_on_the_accepted_commit(stack):
    parent = stack.run()
    child = stack.cli_json(*run(writes("b.txt"), "--after", parent.id), cwd=parent.repository.path)
    assert (child["phase"], child["after"]) == ("done", [parent.id])


def test_a_refused_dispatch_leaves_no_task_and_no_policy(stack, repository, tmp_path):
    (file := tmp_path / "task.toml").write_text('goal = "Add."\n[limits]\nmax_cost_usd = 1\n')

    unknown_parent = stack.cli(*run(FIXES, "--after", 10**9), cwd=repository.path, exits=2)
    unmeasurable = stack.cli("run", "--file", file, "--check", CHECK, *crew(), cwd=repository.path, exits=2)

    assert str(10**9) in unknown_parent.stderr
    assert "cost" in unmeasurable.stderr
    assert str(repository.path) + '"' not in stack.home.policy.read_text()
    assert stack.get("tasks", workspace=repository.path.name)["tasks"] == []


def test_a_model_gets_a_profile_of_its_own(stack, repository):
    arguments = ("run", "Add", "--check", CHECK, "--agent", "opencode:vendor/small", "--detach")
    # Behind a blocked parent, the task never starts an agent CLI.
    parent = stack.run(agent="false", repository=repository).wait()
    task = stack.cli_json(*arguments, "--after", parent.id, cwd=repository.path)

    stack.post(f"tasks/{task['id']}/cancel")
    profiles = stack.get("overview")["profiles"]
    assert ("opencode", "vendor/small") in {(each["runtime"], each["model"]) for each in profiles}
