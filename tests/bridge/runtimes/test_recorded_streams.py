"""Each adapter against what its real CLI printed for a scripted model."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from bridge.runtimes import answers
from bridge.runtimes.folder import AgentFolder
from tests.agent_clis import MODELS, NAMES
from tests.bridge.runtimes.recordings import lines_of, replay
from tests.bridge.runtimes.rig import VERDICT
from tests.scripted_model.script import QUOTA_RESETS_AT
from workflow.protocol import limits

pytestmark = pytest.mark.parametrize("cli", NAMES)


@pytest.fixture
def folder(tmp_path):
    return AgentFolder(tmp_path)


def test_work(cli, folder):
    facts, answer, transcript = replay(cli, lines_of(f"{cli}-work"), folder)
    assert (facts.failure, facts.tokens, facts.model) == (None, 2200, MODELS[cli])
    assert facts.cost_usd == (pytest.approx(0.006) if cli in ("claude", "opencode") else None)
    assert facts.session_id in str(lines_of(f"{cli}-work"))
    assert answer.strip() == "It adds now."
    assert (
        "sh add.sh 20 22" in transcript and "  ⎿ 42\nIt adds now.\n" in transcript and "{" not in transcript
    )


def test_verdict(cli, folder):
    facts, answer, _ = replay(cli, lines_of(f"{cli}-verdict"), folder)
    assert facts.failure is None
    assert json.loads(answers.verifier_report(answer)) == VERDICT


@pytest.mark.parametrize(
    ("story", "reason"),
    [("quota", "quota_exhausted"), ("outage", "provider_unavailable"), ("login", "not_logged_in")],
)
def test_refusal(cli, folder, story, reason):
    facts, _, _ = replay(cli, lines_of(f"{cli}-{story}"), folder, code=1)
    assert (facts.failure.reason, facts.tokens, facts.cost_usd) == (reason, None, None)


def test_quota_reset(cli, folder):
    stated = datetime.fromtimestamp(QUOTA_RESETS_AT, UTC)
    expected = {
        "claude": stated,
        "codex": stated.replace(tzinfo=None).astimezone(),  # Recorded in UTC, and read as local time.
        "gemini": datetime.now(UTC) + timedelta(hours=1),
    }
    resets_at = replay(cli, lines_of(f"{cli}-quota"), folder, code=1)[0].failure.resets_at
    assert abs(resets_at - expected[cli]) < timedelta(minutes=5) if cli in expected else resets_at is None


def test_endless_retries_are_cut(cli, folder):
    facts, _, transcript = replay(cli, lines_of(f"{cli}-outage") * 10, folder)
    assert (facts.failure.reason, facts.signal) == ("provider_unavailable", 15)
    assert transcript.count("Retrying:") == limits.PROVIDER_TRIES


def test_outage_that_passes_is_forgotten(cli, folder):
    facts, _, _ = replay(cli, lines_of(f"{cli}-outage") + lines_of(f"{cli}-work"), folder)
    assert facts.failure is None


def test_budget_stops_the_run_at_the_reply_that_crosses_it(cli, folder):
    facts, _, _ = replay(cli, lines_of(f"{cli}-work"), folder, max_tokens=1050)
    assert (facts.failure.reason, facts.tokens) == ("budget_exceeded", 1100)
    assert replay(cli, lines_of(f"{cli}-work"), folder, max_tokens=2200)[0].failure is None


def test_unknown_and_broken_events_are_kept_and_harmless(cli, folder):
    odd = ['{"type": "novelty"}', "not json \udcff", "[1]", "null", '{"type": "result"}', "[" * 100_000]
    lines = lines_of(f"{cli}-work")
    facts, answer, transcript = replay(
        cli, [*lines[:3], *(("out", line) for line in odd), *lines[3:]], folder
    )
    assert (facts.failure, answer.strip()) == (None, "It adds now.")
    assert "novelty" in transcript and "not json" in transcript


def test_refusal_in_the_agents_prose_is_none(cli, folder):
    prose = "API Error: status 429, rate limit exceeded"
    lines = [(channel, line.replace("It adds now.", prose)) for channel, line in lines_of(f"{cli}-work")]
    facts, answer, _ = replay(cli, lines, folder)
    assert (facts.failure, answer.strip()) == (None, prose)


def test_exit_0_without_a_final_result_proves_nothing(cli, folder):
    lines = lines_of(f"{cli}-work")
    facts, _, _ = replay(cli, lines[: len(lines) // 2], folder)
    assert facts.failure.reason == "agent_failed"
