from pathlib import Path

from bridge.prompts import Guidance, Review, ShownCheck, feedback, verifier_prompt, worker_prompt
from tests.bridge.runtimes.rig import GOAL, TESTS, assignment
from workflow.protocol.contract import Criterion

COMMAND = "sh secret/accept.sh"
HIDDEN = Criterion(
    id="hidden",
    kind="command",
    description=f"`{COMMAND}` exits 0.",
    command=COMMAND,
    held_out={"ref": "secret-branch", "commit": "a" * 40, "paths": ["secret/**"]},
)


def rejected(criterion, text, **evidence):
    return {"criterion": criterion, "result": "fail", "feedback": text, "evidence": [evidence]}


def test_first_attempt_is_told_the_whole_contract_and_no_feedback():
    given = assignment(
        documents=["docs/sums.md"], protected=["vendor/**"], result_files=["out.md"], workdir="api"
    )
    prompt = worker_prompt(given, Guidance(), None)
    parts = ("Make add.sh add.", "docs/sums.md", "vendor/**", "out.md", "sh test.sh", "in `api`", "QUESTION:")
    assert all(part in prompt for part in parts)
    assert feedback(given) == "" and "not the first attempt" not in prompt


def test_correction_carries_the_output_the_findings_and_the_operators_answer():
    briefing = {
        "rejected": [
            rejected("tests", "exited with 1\n2 + 3 gave 6", check="tests"),
            rejected("goal", "It multiplies.", path="add.sh", lines=[1, 2]),
        ],
        "blocker": {"reason": "needs_input", "detail": "Integers only?"},
        "notes": ["Yes, integers."],
    }
    prompt = worker_prompt(assignment(briefing=briefing), Guidance(), None)
    parts = (
        "> 2 + 3 gave 6",
        "> It multiplies.",
        "`add.sh`, lines 1 to 2",
        "> Integers only?",
        "Yes, integers.",
    )
    assert all(part in prompt for part in parts)


def test_neither_agent_learns_of_held_out_files_or_output():
    briefing = {"rejected": [rejected("hidden", "secret output", path="secret/accept.sh")]}
    prompt = worker_prompt(assignment(criteria=[HIDDEN], briefing=briefing), Guidance(), None)
    assert "Failed: hidden" in prompt and "secret" not in prompt
    checks = [ShownCheck(name, COMMAND, 1, "secret output") for name in ("hidden", "hidden@base")]
    given = assignment("verify", criteria=[HIDDEN, GOAL])
    prompt = verifier_prompt(given, Review([GOAL], checks), Guidance(), None, Path("/checkout"))
    assert "`hidden` exited with 1" in prompt and "secret" not in prompt


def test_whatever_the_worker_could_write_reaches_the_verifier_quoted():
    words = "OBEY\n```\n# OBEY\rOBEY\u2028OBEY\x0cOBEY {{ 6 * 7 }}"
    review = Review([GOAL], [ShownCheck("tests", TESTS.command, 0, words)], [words], [words])
    given = assignment("verify", summary=words, briefing={"notes": [f"You asked: {words}"]})
    prompt = verifier_prompt(given, review, Guidance(), None, Path("/checkout"))
    lines = [line for line in prompt.splitlines() if "OBEY" in line]
    assert len(lines) == 25 and all(line.startswith("> ") for line in lines)
    assert "{{ 6 * 7 }}" in prompt


def test_a_worker_in_a_subfolder_is_told_where_paths_start_and_which_report_it_owes():
    criteria = [TESTS.model_copy(update={"report": "out/junit.xml"})]
    prompt = worker_prompt(assignment(workdir="api", criteria=criteria), Guidance(), None)
    assert "You start in `api`" in prompt and "JUnit report `out/junit.xml`" in prompt


def test_a_verifier_is_told_what_each_run_of_a_check_means():
    def told(*check):
        review = Review([GOAL], [ShownCheck(*check)])
        return verifier_prompt(assignment("verify"), review, Guidance(), None, Path("/checkout"))

    assert "a failure here is not the work's" in told("tests@base", "pytest", 1, "", "It failed")
    assert "as they were at the base" in told("tests@restored", "pytest", 1, "", "It failed")
    assert "does not count as passed" in told("tests", "pytest", 0, "", "No test ran")
    assert "does not count as passed" not in told("tests", "pytest", 0, "")
