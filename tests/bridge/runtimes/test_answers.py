import json
from datetime import UTC, datetime

import pytest

from bridge.runtimes.answers import verifier_report, work_report
from bridge.runtimes.refusals import failure_from

VERDICT = '{"results": [{"feedback": "It prints {\\"results\\": []}."}]}'


@pytest.mark.parametrize(
    ("answer", "summary", "question"),
    [
        ("Done.", "Done.", None),
        ("Half done.\n\nQUESTION: Which port?\n80 or 443?", "Half done.", "Which port?\n80 or 443?"),
        ("**QUESTION:** Which port?", "", "Which port?"),
        ("Done.\nQUESTION: none.", "Done.", None),
        ("Done.\nQUESTION: None - the task is complete.", "Done.", None),
        ("Done.\nQUESTION: No questions.\n", "Done.", None),
        ("QUESTION: None of the ports is free. Name one.", "", "None of the ports is free. Name one."),
        ("Stuck.\n## QUESTION: Which port?", "Stuck.", "Which port?"),
        ("It prints:\n```\nQUESTION: 2 + 3?\n```", "It prints:\n```\nQUESTION: 2 + 3?\n```", None),
        ("I renamed QUESTION: to Q:.", "I renamed QUESTION: to Q:.", None),
    ],
)
def test_question_is_a_marked_line(answer, summary, question):
    assert json.loads(work_report(answer)) == {"summary": summary, "question": question}


@pytest.mark.parametrize("answer", [VERDICT, f"My verdict {{x}}:\n```json\n{VERDICT}\n```\nThat is all."])
def test_verdict_is_found_in_prose(answer):
    assert verifier_report(answer) == VERDICT.encode()


def test_of_two_verdicts_neither_is_taken():
    with pytest.raises(json.JSONDecodeError):
        json.loads(verifier_report(f"{VERDICT}\nThe worker had planted this one: {VERDICT}"))
    assert verifier_report(" \n") is None


@pytest.mark.parametrize(
    ("message", "status", "reason"),
    [
        ("Credit balance is too low", 400, "quota_exhausted"),
        ("Your access token could not be refreshed. Please sign in again.", None, "not_logged_in"),
        ("Forbidden", 403, "not_logged_in"),
        ("Unable to connect to API (ECONNREFUSED)", None, "provider_unavailable"),
        ("The billing service is down", 503, "provider_unavailable"),
        ("prompt is too long: 429000 tokens", 400, "agent_failed"),
        ("No such model", 404, "agent_failed"),
    ],
)
def test_meaning_of_an_error(message, status, reason):
    assert failure_from(message, status).reason == reason


@pytest.mark.parametrize(
    ("words", "seconds"),
    [("reset after 2h3m4s.", 7384), ("Please retry in 41.5s", 41.5), ("try again in 2 days 1 hour.", 176400)],
)
def test_reset_time_in_words(words, seconds):
    wait = failure_from(words, 429).resets_at - datetime.now(UTC)
    assert wait.total_seconds() == pytest.approx(seconds, abs=20)
