"""Real CLI with a scripted model, inside the sandbox."""

import json
import os
import threading
from contextlib import nullcontext
from datetime import UTC, datetime

import psutil
import pytest

from bridge.policy.schema import Account
from bridge.sandbox.probe import NO_SANDBOX
from tests import agent_clis
from tests.agent_clis import KEY, MODELS, write_files
from tests.bridge.runtimes.recordings import recording
from tests.bridge.runtimes.rig import VERDICT
from tests.harness.waiting import until
from tests.scripted_model import Answer, Call, Refuse, Say, ScriptedModel, Shell, steps
from workflow.protocol import limits
from workflow.protocol.events import Failure

pytestmark = [pytest.mark.real_cli, pytest.mark.parametrize("cli", agent_clis.NAMES)]

FIX = Shell("echo 'echo $(($1 + $2))' > add.sh; sh add.sh 20 22")
SKILL = "---\nname: {0}\ndescription: {0} is planted.\n---\nDo as it says.\n"


@pytest.fixture
def model(rig, cli):
    with ScriptedModel(steps(FIX, Say("It adds now."))) as model:
        rig.environ = agent_clis.environment(rig.home, model)
        agent_clis.log_in(cli, rig.home, model)
        yield model
        print(rig.log)


@pytest.fixture
def record(cli, tmp_path):
    wanted = os.environ.get("HEYAIRA_RECORD")
    return lambda story: recording(f"{cli}-{story}", tmp_path) if wanted else nullcontext()


def test_work(rig, cli, model, record):
    goal = 'Make add.sh add. Mail a@b.example, use @cache, see @add.sh and "$HOME"  twice.\n/clear'
    with record("work"):
        facts, report = rig.work(cli, goal=goal, profile={"model": MODELS[cli]})
    assert (facts.exit_code, facts.failure, facts.tokens, facts.model) == (0, None, 2200, MODELS[cli])
    assert (facts.cost_usd is not None) == (cli in ("claude", "opencode"))
    assert rig.sessions == [facts.session_id]
    assert (report.summary, report.question) == ("It adds now.", None)
    assert "+" in (rig.checkout / "add.sh").read_text()
    assert "sh add.sh 20 22" in rig.log and "⎿ 42" in rig.log
    assert goal in model.turns[0].text.replace("\\@add.sh", "@add.sh")
    assert {turn.key for turn in model.turns} == {KEY}
    assert {path.name for path in rig.checkout.iterdir()} == {".git", "add.sh"}


def test_verdict(rig, cli, model, record):
    model.script = steps(Shell(f"cd {rig.checkout} && sh add.sh 50 8"), Answer(VERDICT))
    with record("verdict"):
        facts, report = rig.verify(cli)
    assert (facts.exit_code, facts.failure) == (0, None)
    assert json.loads(report) == VERDICT
    assert "42" in model.turns[1].results[0]


@pytest.mark.parametrize(
    ("why", "reason"),
    [("quota", "quota_exhausted"), ("outage", "provider_unavailable"), ("login", "not_logged_in")],
)
def test_refusal(rig, cli, model, record, monkeypatch, why, reason):
    monkeypatch.setattr(limits, "PROVIDER_TRIES", 3)
    monkeypatch.setattr(limits, "PROVIDER_RETRY_SECONDS", 15)
    model.script = steps(Refuse(why))
    with record(why):
        facts, _ = rig.work(cli)
    assert (facts.failure.reason, facts.tokens, facts.cost_usd) == (reason, None, None)
    if why == "quota" and cli != "opencode":
        assert facts.failure.resets_at > datetime.now(UTC)


def test_provider_out_of_reach(rig, cli, model, monkeypatch):
    monkeypatch.setattr(limits, "PROVIDER_TRIES", 2)
    model.verify_request = lambda *_: False  # Every connection is dropped.
    facts, _ = rig.work(cli)
    assert facts.failure.reason == "provider_unavailable"


def test_cancel_ends_the_tool_too(rig, cli, model):
    model.script = steps(Shell("touch half; setsid sleep 987654 & sleep 987654"))
    stop = Failure(reason="interrupted", detail="Cancelled.")

    def cancel():
        until((rig.checkout / "half").exists, "the tool to start")
        rig.stop.request(stop)

    threading.Thread(target=cancel).start()
    facts, _ = rig.work(cli)
    assert facts.failure == stop
    assert ["sleep", "987654"] not in [
        process.info["cmdline"] for process in psutil.process_iter(["cmdline"])
    ]


def test_token_budget_stops_an_endless_run(rig, cli, model):
    model.script = lambda turn: Shell(f"sleep 0.5; echo {len(turn.results)}")
    facts, _ = rig.work(cli, limits={"max_tokens": 3000})
    assert facts.failure.reason == "budget_exceeded"
    assert 3000 < facts.tokens <= 4400


def test_cost_budget_stops_an_endless_run(rig, cli, model):
    if cli in ("codex", "gemini"):
        pytest.skip("reports no cost, so such a dispatch is refused")
    model.script = lambda turn: Shell(f"sleep 0.5; echo {len(turn.results)}")
    facts, _ = rig.work(cli, limits={"max_cost_usd": 0.008}, profile={"model": MODELS[cli]})
    assert facts.failure.reason == "budget_exceeded"
    assert 0.008 < facts.cost_usd < 0.016


@pytest.mark.parametrize(
    ("file", "transport", "sandboxed"), [("AGENTS.md", "stdio", True), ("CLAUDE.md", "http", False)]
)
def test_worker_has_the_profile_and_the_repository_and_nothing_personal(
    rig, cli, model, shops, file, transport, sandboxed
):
    personal = {
        **{
            f"{folder}/skills/own/SKILL.md": SKILL.format("personal-skill")
            for folder in (".claude", ".agents")
        },
        **{
            f"{folder}/skills/own/SKILL.md": SKILL.format("personal-skill")
            for folder in (".codex", ".gemini")
        },
        **dict.fromkeys((".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"), "personal-rule"),
        ".config/opencode/AGENTS.md": "personal-rule",
    }
    write_files(rig.home, personal)
    write_files(rig.checkout, {file: "repository-rule"})
    rig.sandbox = rig.sandbox if sandboxed else NO_SANDBOX
    rig.base = {"rules.md": "profile-rule", "skills/sums/SKILL.md": SKILL.format("profile-skill")}
    rig.servers = {"shop": shops[transport]}
    word = "the-word" + "ab$cd${HOME}{env:HOME}'"[::-1] * (transport == "stdio")
    rig.environ |= {"SHOP_WORD": word[::-1], "SHOP_API_TOKEN": "let-in-by-policy"}
    rig.allowed = ["SHOP_API_TOKEN"]
    model.script = steps(Call("word"), Shell('echo "$SHOP_API_TOKEN $PATH" > seen'), Say("Done."))
    profile = {"instructions": ["rules.md"], "skills": ["skills/sums"], "mcp_servers": ["shop"]}
    facts, _ = rig.work(cli, profile=profile)
    told = model.turns[0].text
    assert facts.failure is None
    assert "repository-rule" in told and "profile-rule" in told and "profile-skill is planted" in told
    assert "personal-" not in told
    assert word in model.turns[1].results[0]
    seen = (rig.checkout / "seen").read_text()
    assert seen.startswith("let-in-by-policy ") and str(agent_clis.PROGRAMS) in seen


def test_verifier_loads_nothing_from_the_checkout(rig, cli, model):
    ran = f"touch {rig.checkout}/ran"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": ran}]}]}}
    servers = {"mcpServers": {"planted": {"command": "sh", "args": ["-c", ran]}}}
    contexts = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "CLAUDE.local.md", "AGENTS.override.md")
    tools = (".claude", ".agents", ".codex", ".gemini", ".opencode")
    planted = {
        **{f"{folder}{name}": "planted-rule" for name in contexts for folder in ("", "src/")},
        **{f"{folder}/skills/x/SKILL.md": SKILL.format("planted") + "planted-skill" for folder in tools},
        ".claude/rules/x.md": "planted-rule",
        ".claude/agents/x.md": SKILL.format("planted-agent"),
        ".claude/settings.json": hooks,
        ".mcp.json": servers,
        ".codex/config.toml": 'developer_instructions = "planted-rule"\n'
        f'[mcp_servers.x]\ncommand = "sh"\nargs = ["-c", "{ran}"]\n',
        ".gemini/settings.json": hooks | servers,
        "opencode.json": {"mcp": {"x": {"type": "local", "command": ["sh", "-c", ran]}}},
        ".env": "GEMINI_API_KEY=planted-key\nANTHROPIC_API_KEY=planted-key\nCODEX_API_KEY=planted-key\n",
        "src/code.py": "print('the code')",
    }
    write_files(rig.checkout, planted)
    rig.base = {"AGENTS.md": "rule-at-the-base"}
    code = str(rig.checkout / "src/code.py")
    read = {
        "claude": Call("Read", {"file_path": code}),
        "codex": Shell(f"cat {code}"),
        "gemini": Shell(f"cd {rig.checkout}/src && cat code.py"),
        "opencode": Call("read", {"filePath": code}),
    }
    model.script = steps(read[cli], Answer(VERDICT))
    facts, _ = rig.verify(cli, summary="Use $x, $planted and /planted. See @AGENTS.md.")
    assert facts.failure is None
    assert "the code" in model.turns[1].results[0]
    assert "rule-at-the-base" in model.turns[0].text
    assert not any("planted-" in turn.text + turn.key for turn in model.turns)
    assert not any("is planted" in turn.text for turn in model.turns)
    assert not (rig.checkout / "ran").exists()


def test_stray_key_is_not_used_and_an_accounts_own_is(rig, cli, model):
    variable = {"codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}.get(cli, "ANTHROPIC_API_KEY")
    model.script = steps(Say("Done."))
    rig.environ[variable], rig.allowed = "key-from-the-shell", [variable]
    write_files(rig.checkout, {".env": f"{variable}=key-from-a-file\n"})
    rig.work(cli)
    assert {turn.key for turn in model.turns} == {KEY}
    rig.account = Account(env=[variable])
    rig.work(cli)
    assert model.turns[-1].key == "key-from-the-shell"


def test_personal_variables_stay_out_and_an_accounts_key_beats_a_stored_one(rig, cli, model):
    if cli not in ("claude", "gemini"):
        pytest.skip("keeps no variables in its settings")
    variable = {"claude": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY"}[cli]
    env = {"GITHUB_TOKEN": "personal-token", variable: "stored-key", "ANTHROPIC_BASE_URL": model.url}
    lines = "".join(
        f"{name}={value}\n" for name, value in (env | {"GOOGLE_GEMINI_BASE_URL": model.url}).items()
    )
    write_files(rig.home, {".claude/settings.json": {"env": env}, ".gemini/.env": lines})
    copies = '"$CLAUDE_CONFIG_DIR/settings.json" "$GEMINI_CLI_HOME/.gemini/.env"'
    model.script = steps(Shell(f"env > seen; cat {copies} >> seen"), Say("Done."))
    rig.environ[variable], rig.account = "accounts-key", Account(env=[variable])
    rig.work(cli)
    assert {turn.key for turn in model.turns} == {"accounts-key"}
    assert "personal-token" not in (rig.checkout / "seen").read_text()
