"""Tokens, logins, nodes, and use of a server from another home."""

import stat

from bridge.home import BridgeHome
from bridge.local import publish_policy
from bridge.policy.file import edit_policy
from tests.cli.arguments import run
from tests.cli.relay import Relay
from tests.harness.agents import CHECK, FIXES


def test_another_home_logs_in_and_runs_a_task_on_the_node_that_has_the_workspace(stack, unstarted):
    earlier = stack.run().wait()
    token = stack.cli("token", "create").stdout
    assert token.count("\n") == 1

    unstarted.cli("login", stack.url, stdin="wrong\n", exits=2)
    assert not unstarted.home.login.exists()
    assert "as operator" in unstarted.cli("login", stack.url + "/", stdin=token).stdout
    assert stat.S_IMODE(unstarted.home.login.stat().st_mode) == 0o600

    arguments = (
        "run",
        "Add",
        "--check",
        CHECK,
        "--agent",
        earlier.profiles.worker.name,
        "--verifier",
        "none",
    )
    task = unstarted.cli_json(*arguments, cwd=earlier.repository.path)
    assert (task["phase"], task["workspace"]) == ("done", earlier.workspace)
    assert not unstarted.home.stack.exists()

    assert "own Bridge" in unstarted.cli(*run(), cwd=earlier.repository.path, exits=2).stderr
    unknown = unstarted.cli(*arguments, cwd=stack.repository().path, exits=2)
    assert "No node allows a workspace named" in unknown.stderr

    assert unstarted.cli_json("logout") == {"logged_out": True}
    unstarted.cli("list", exits=3)


def test_a_stored_token_is_not_sent_to_another_address(stack):
    ran = stack.cli("list", env={"HEYAIRA_URL": stack.url.replace("127.0.0.1", "localhost")}, exits=2)
    assert "No token" in ran.stderr


def test_bridge_allow_prints_one_document(unstarted):
    path = unstarted.repository().path
    allowed = unstarted.cli_json("bridge", "allow", path, "--runtime", "claude")
    assert allowed["workspace"] == path.name
    assert "claude" in str(allowed["changes"])


def test_a_viewer_changes_no_policy(stack, repository):
    env = {"HEYAIRA_TOKEN": stack.cli("token", "create", "--role", "viewer").stdout}
    assert "viewer" in stack.cli(*run(), cwd=repository.path, env=env, exits=2).stderr
    assert str(repository.path) + '"' not in stack.home.policy.read_text()


def test_node_add_prints_a_code_that_enrols_until_the_node_is_revoked(stack, unstarted):
    code = stack.cli("node", "add", "cli-elsewhere").stdout.strip()
    with Relay(stack, lose_reply_to=b"POST") as relay:
        unstarted.cli("bridge", "enroll", relay.env["HEYAIRA_URL"], code, exits=3)
    unstarted.cli("bridge", "enroll", stack.url, code)
    assert "used" in unstarted.cli("bridge", "enroll", stack.url, code, "--replace", exits=2).stderr
    assert "cli-elsewhere: " in stack.cli("node", "list").stdout
    assert (
        f"cli-elsewhere of {stack.url}; its Bridge is not running" in unstarted.cli("doctor", exits=1).stdout
    )

    stack.cli("node", "revoke", "cli-elsewhere")
    assert "cli-elsewhere" not in [node["name"] for node in stack.get("overview")["nodes"]]


def test_a_commit_that_the_node_lacks_is_named_and_fetched_once_it_is_pushed(stack, repository, tmp_path):
    remote = tmp_path / "remote.git"
    repository.git("clone", "--bare", ".", str(remote))
    allowed = {"url": str(remote), "runtimes": ["by-address"]}
    home = BridgeHome(stack.home.path)
    edit_policy(home, {("runtimes", "by-address"): {"command": FIXES}, ("workspaces", "by-address"): allowed})
    publish_policy(home)
    base = repository.commit({"new": ""})
    dispatch = {"node": "local", "workspace": "by-address", "base": base}

    task = stack.task(
        stack.post("tasks", goal="Add.", criteria=[{"command": CHECK}], dispatch=dispatch)["id"]
    )

    assert task.wait().blocker.detail == f"The node lacks the base commit {base[:12]}. Push it."
    repository.git("push", str(remote), "main")
    assert task.act("retry").wait().phase == "done"
