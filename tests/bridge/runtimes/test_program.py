"""Any program as an agent. Synthetic agents, in the real sandbox."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from bridge.errors import Blocked
from bridge.policy.schema import Account, McpServer
from tests.harness.agents import reports
from workflow.protocol import limits

REPORT = '"$HEYAIRA_REPORT_FILE"'


def test_program_gets_the_prompt_and_the_task_file_and_reports(rig):
    reporting = reports(summary="Did it.", question=" ")
    agent = f'cat > prompt; cat "$HEYAIRA_TASK_FILE" > task; echo hello; {reporting}'
    facts, report = rig.work(command=agent, goal="Make café add.")
    assert (facts.exit_code, facts.failure, facts.tokens, facts.cost_usd) == (0, None, None, None)
    assert (report.summary, report.question) == ("Did it.", None)
    assert (rig.sessions, rig.log) == ([facts.session_id], "hello\n")
    assert "Make café add." in (rig.checkout / "prompt").read_text()
    task = json.loads((rig.checkout / "task").read_text())
    assert (task["purpose"], task["attempt"], task["feedback"], task["candidate"]) == ("work", 1, "", None)
    assert task["criteria"][0] == {"id": "tests", "description": "The tests pass."}
    assert not list(rig.state.glob("attempt/agent-*"))


def test_verifier_is_given_only_what_it_must_judge(rig):
    _, report = rig.verify(command=f'cp "$HEYAIRA_TASK_FILE" {REPORT}')
    task = json.loads(report)
    assert ([each["id"] for each in task["criteria"]], task["candidate"]) == (["goal"], "c" * 40)


def test_words_of_a_refusal_are_no_refusal(rig):
    facts, _ = rig.work(command="echo rate limit exceeded; exit 1")
    assert (facts.exit_code, facts.failure) == (1, None)


def test_report_saved_with_a_bom_is_read(rig):
    _, report = rig.work(command=rf"""printf '\357\273\277{{"question": "Which?"}}\r\n' > {REPORT}""")
    assert (report.summary, report.question) == ("", "Which?")


@pytest.mark.parametrize("text", ["[]", "{", '{"summary": 1}', "[" * 100_000], ids=lambda text: text[:14])
def test_malformed_work_report_is_noted_and_left_out(rig, text):
    (rig.checkout / "report").write_text(text)
    facts, report = rig.work(command=f"cp report {REPORT}")
    assert (facts.exit_code, report.summary) == (0, "")
    assert "left out" in rig.log


@pytest.mark.parametrize(
    "making", ["ln -s {secret}", "mkfifo", "mkdir", f"head -c {limits.REPORT_FILE_BYTES + 1} /dev/zero >"]
)
def test_report_that_is_no_small_plain_file_is_not_read(rig, making):
    secret = rig.state / "secret.json"
    secret.write_text("{}")
    _, report = rig.verify(command=f"{making.format(secret=secret)} {REPORT}")
    assert report == b""
    assert "report was not read" in rig.log


def test_a_sandbox_that_cannot_start_is_not_the_agents_failure(rig):
    rig.sandbox = replace(rig.sandbox, program=Path(shutil.which("false")))
    facts, _ = rig.work(command="true")
    assert (facts.failure.reason, rig.sessions) == ("preparation_failed", [])


def test_no_report_is_told_apart(rig):
    assert rig.verify(command="true")[1] is None


def test_account_variables_reach_the_agent_and_stay_out_of_log_and_report(rig):
    rig.environ |= {"MY_API_KEY": "key-of-the-account", "OTHER_API_KEY": "stray-key-value"}
    rig.account = Account(env=["MY_API_KEY"])
    _, report = rig.work(command=f'env | tee seen; echo "{{\\"summary\\": \\"$MY_API_KEY\\"}}" > {REPORT}')
    seen = (rig.checkout / "seen").read_text()
    assert "key-of-the-account" in seen and "stray-key-value" not in seen
    assert report.summary == "[masked]" and "key-of-the-account" not in rig.log


def test_instructions_and_skills_come_from_the_base(rig):
    rig.base = {
        "rules.md": "\ufeffUse tabs.",
        "skills/sums/SKILL.md": "---\r\nname: sums\r\ndescription: >\r\n  How to\r\n  add.\r\n---\r\nRun it.",
        "skills/sums/bin/run": "#!/bin/sh\necho the skill ran",
    }
    agent = """cat > prompt; "$(dirname "$(grep -o '/[^`]*SKILL.md' prompt)")/bin/run\""""
    rig.work(
        command=agent, profile={"instructions": ["rules.md"], "skills": ["skills/sums"], "note": "Be brief."}
    )
    prompt = (rig.checkout / "prompt").read_text()
    assert all(part in prompt for part in ("\nUse tabs.", "SKILL.md`): How to add.\n", "Be brief."))
    assert rig.log == "the skill ran\n"


@pytest.mark.parametrize(
    ("profile", "reason", "named"),
    [
        ({"tools": ["sh", "no-such-tool"]}, "missing_tool", "no-such-tool"),
        ({"instructions": ["gone.md"]}, "preparation_failed", "gone.md"),
        ({"skills": ["gone"]}, "preparation_failed", "gone/SKILL.md"),
        ({"mcp_servers": ["unknown"]}, "missing_mcp", "[mcp_servers.unknown]"),
        ({"mcp_servers": ["keyless"]}, "missing_mcp", "SHOP_TOKEN"),
        ({"mcp_servers": ["broken"]}, "missing_mcp", "no database"),
    ],
)
def test_profile_that_cannot_be_met_blocks_before_the_agent_starts(rig, profile, reason, named):
    rig.servers = {
        "keyless": McpServer(command="cat", env=["SHOP_TOKEN"]),
        "broken": McpServer(command="sh", args=["-c", "echo no database >&2"]),
    }
    with pytest.raises(Blocked) as blocked:
        rig.agent(command="true", profile=profile)
    assert blocked.value.failure.reason == reason
    assert named in blocked.value.failure.detail


def test_mcp_servers_that_answer_are_handed_to_the_program(rig, shops):
    rig.environ |= {"PATH": os.environ["PATH"], "SHOP_WORD": "secret-word"}
    rig.servers = shops
    rig.work(command='cat "$HEYAIRA_TASK_FILE"', profile={"mcp_servers": list(shops)})
    given = json.loads(rig.log)["mcp_servers"]
    assert given["stdio"]["env"] == {"SHOP_WORD": "[masked]"}
    assert given["http"] == {"url": shops["http"].url, "headers": {"Authorization": "Bearer [masked]"}}
