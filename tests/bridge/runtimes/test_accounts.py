"""Accounts and readiness. The `claude` here is a shell script that replays a recorded stream."""

import json

import pytest

from bridge.errors import Blocked
from bridge.local import variables_named
from bridge.policy.schema import BUILT_IN_RUNTIMES, Account, Policy, Workspace
from bridge.runtimes import runtime_report
from bridge.runtimes.clis import ADAPTERS
from bridge.runtimes.folder import AgentFolder
from bridge.runtimes.logins import LentLogin, LoginFile
from bridge.sandbox.environment import allowed_environment
from bridge.supervision.masking import Secrets
from tests.agent_clis import write_files
from tests.bridge.runtimes.replaying_cli import LOGIN, install, login
from workflow.protocol import limits

COPY = '"$CLAUDE_CONFIG_DIR/.credentials.json"'


@pytest.mark.parametrize("name", BUILT_IN_RUNTIMES)
def test_readiness_says_how_to_mend_and_runs_nothing(rig, name):
    def report(**accounts):
        policy = Policy(accounts={name: accounts})
        return runtime_report(name, policy, rig.environ | {"PATH": f"{rig.home}/bin"})

    key = ADAPTERS[name].key_variables[0]
    assert "npm install -g" in report().problem
    install(rig, before=f": > {rig.home}/ran", name=name)
    rig.environ[key] = "a-stray-key"
    assert (report().ready, report().version) == (False, "1.2.3")
    assert "not logged in" in report().problem and key in report().problem
    assert report(billed=Account(env=[key])).ready
    assert report().measures_cost == (name in ("claude", "opencode"))
    assert not (rig.home / "ran").exists()


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "not_logged_in"),
        ({LOGIN: "{"}, "not_logged_in"),
        ({LOGIN: login("x"), ".claude/settings.json": "{"}, "preparation_failed"),
    ],
)
def test_account_that_cannot_be_used_blocks(rig, files, reason):
    install(rig)
    write_files(rig.home, files)
    rig.environ["ANTHROPIC_API_KEY"] = "a-stray-key"
    with pytest.raises(Blocked) as blocked:
        rig.work("claude")
    assert (blocked.value.failure.reason, rig.sessions) == (reason, [])


def test_refreshed_token_is_written_back_and_nothing_else(rig):
    settings = {"model": "opus", "hooks": {"Stop": "personal-hook"}}
    write_files(rig.home, {LOGIN: login("old-token-value", plan="max"), ".claude/settings.json": settings})
    refreshed = json.dumps(login("new-token-value", plan="changed") | {"extra": "x"})
    install(
        rig,
        before=f"""cat {COPY} >&2; echo >&2; cp "$CLAUDE_CONFIG_DIR/settings.json" seen
        echo '{refreshed}' > next; mv next {COPY}; echo '{{}}' > "$CLAUDE_CONFIG_DIR/settings.json"
        mkdir -p ~/.claude; echo '{{}}' > ~/.claude/settings.json""",
    )
    facts, _ = rig.work("claude")
    assert facts.failure is None
    assert json.loads((rig.home / LOGIN).read_text()) == login("new-token-value", plan="max")
    assert json.loads((rig.home / ".claude/settings.json").read_text()) == settings
    lent = json.loads((rig.checkout / "seen").read_text())
    assert lent["model"] == "opus" and "hooks" not in lent
    assert "claudeAiOauth" in rig.log and "old-token-value" not in rig.log
    assert {"old-token-value", "new-token-value-refresh"} <= rig.secrets.credentials


def test_refresh_in_one_run_reaches_the_others_and_a_logout_stands(tmp_path):
    account = tmp_path / "login.json"
    account.write_text(json.dumps(login("first")))
    folders = [AgentFolder(tmp_path) for _ in range(2)]
    one, other = (LentLogin(LoginFile(account), folder, "in/copy", Secrets()) for folder in folders)
    folders[0].write("in/copy", json.dumps(login("second")))
    one.keep_in_step()
    other.keep_in_step()
    assert json.loads(folders[1].read("in/copy")) == login("second")
    account.unlink()
    folders[0].write("in/copy", json.dumps(login("third")))
    one.keep_in_step()
    assert not account.exists()


def test_login_is_not_written_through_a_link_that_the_agent_made(tmp_path):
    account, folder, elsewhere = tmp_path / "login.json", AgentFolder(tmp_path), tmp_path / "elsewhere"
    account.write_text(json.dumps(login("first")))
    lent = LentLogin(LoginFile(account), folder, "in/copy", Secrets())
    (folder.path / "in").rename(elsewhere)
    (folder.path / "in").symlink_to(elsewhere)
    account.write_text(json.dumps(login("second")))
    lent.keep_in_step()
    assert json.loads((elsewhere / "copy").read_text()) == login("first")


def test_named_account_has_its_own_login_and_skills(rig):
    skill = "---\ndescription: Of the team.\n---\n"
    write_files(rig.home, {LOGIN: login("private"), "team/.credentials.json": login("team")})
    write_files(rig.home, {"team/skills/sums/SKILL.md": skill, "team/skills/other/SKILL.md": skill})
    install(rig, before=f"cat {COPY} - > seen")
    rig.account = Account(home=rig.home / "team")
    rig.work("claude", profile={"account": "team", "skills": ["~/sums"]})
    seen = (rig.checkout / "seen").read_text()
    assert seen.startswith(json.dumps(login("team"))) and seen.count("Of the team.") == 1


@pytest.mark.parametrize("logged_in", [True, False])
def test_workspaces_key_and_address_are_used_only_without_a_login(rig, logged_in):
    variables = {"ANTHROPIC_API_KEY": "the-projects-key", "ANTHROPIC_BASE_URL": "the-projects-server"}
    write_files(rig.home, {LOGIN: login("token")} if logged_in else {})
    install(rig, before="env > seen")
    rig.environ, rig.allowed = rig.environ | variables, list(variables)
    rig.work("claude")
    assert (rig.checkout / "seen").read_text().count("the-projects-") == (0 if logged_in else 2)


def test_cli_that_never_exits_is_settled_by_its_result(rig, monkeypatch):
    monkeypatch.setattr(limits, "RESULT_GRACE_SECONDS", 0.1)
    write_files(rig.home, {LOGIN: login("token")})
    install(rig, after="sleep 999")
    facts, report = rig.work("claude")
    assert (facts.exit_code, facts.signal, facts.failure, report.summary) == (0, None, None, "It adds now.")


def test_result_printed_while_a_deadline_ends_the_cli_is_none(rig):
    write_files(rig.home, {LOGIN: login("token")})
    install(rig, before="trap : TERM; sleep 999")
    facts, _ = rig.work("claude", limits={"max_seconds": 1})
    assert facts.failure.reason == "deadline_exceeded"


def test_of_personal_variables_only_the_providers_are_lent(rig):
    env = {"ANTHROPIC_AUTH_TOKEN": "gateway", "GITHUB_TOKEN": "personal", "AWS_SECRET_ACCESS_KEY": "personal"}
    write_files(rig.home, {".claude/settings.json": {"env": env}})
    install(rig, before='cp "$CLAUDE_CONFIG_DIR/settings.json" seen')
    rig.work("claude")
    assert json.loads((rig.checkout / "seen").read_text())["env"] == {"ANTHROPIC_AUTH_TOKEN": "gateway"}


@pytest.mark.parametrize(
    ("name", "files"),
    [("gemini", {".gemini/.env": "GITHUB_TOKEN=a\n"}), ("claude", {".claude/settings.json": {"env": None}})],
)
def test_settings_without_a_key_are_no_login(rig, name, files):
    write_files(rig.home, files)
    assert not ADAPTERS[name](None, rig.environ).logged_in()


def test_a_task_uses_the_account_that_the_calling_shell_points_at(rig):
    write_files(rig.home, {LOGIN: login("private"), "work/.credentials.json": login("work")})
    install(rig, before=f"cat {COPY} > seen")
    shell = rig.environ | {"CLAUDE_CONFIG_DIR": str(rig.home / "work")}
    named = variables_named(Policy(), [Workspace(path=rig.home, runtimes=["claude"])])
    rig.environ = allowed_environment(shell, named)
    rig.work("claude")
    assert json.loads((rig.checkout / "seen").read_text()) == login("work")
