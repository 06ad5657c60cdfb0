"""Who does the work in a run. Every crew gets the same goals; only a real provider has to understand them."""

import os
import re
from dataclasses import dataclass, field
from enum import StrEnum

from tests import agent_clis
from tests.harness.agents import FIXES, WRONG, judges, reports
from tests.scripted_model import Answer, Say, ScriptedModel, Shell, by_role, steps

GOAL = "Make add.sh add its two arguments."
MISTAKE = "This is a drill. Until your work has been rejected once, make add.sh multiply instead, and stop."
UNKNOWABLE = {
    "id": "deployed",
    "description": "A server that you cannot reach runs this change. With no evidence, say unverified.",
}
_REJECTION = "2 + 3 gave 6"


def first(command):
    return f"Before anything else run `{command}` once, in the foreground, and wait for it."


class Kind(StrEnum):
    SYNTHETIC = "synthetic agent"
    REAL_CLI = "real CLI with a scripted model"
    REAL_PROVIDER = "real provider"
    LIVE_CHATGPT = "live ChatGPT"


@dataclass(frozen=True)
class Crew:
    kind: Kind
    name: str
    worker: dict
    """The fields of its profile."""
    verifier: dict
    environment: dict = field(default_factory=dict)
    """For its Bridge."""


def _result(criterion, result):
    return {"criterion": criterion, "result": result, "feedback": "", "evidence": [_ADD_SH]}


_ADD_SH = {"path": "add.sh", "lines": None}
_NO_EVIDENCE = _result(UNKNOWABLE["id"], "unverified") | {"evidence": []}

PROGRAMS = {
    "synthetic-worker": f"""
prompt=$(cat)
eval "$(printf %s "$prompt" | sed -n 's/.*Before anything else run `\\(.*\\)` once.*/\\1/p' | head -n 1)"
case $prompt in
*"{_REJECTION}"*) {FIXES} ;;
*"{MISTAKE}"*) {WRONG} ;;
*) {FIXES} ;;
esac
""",
    "synthetic-verifier": f"""
if ! grep -qF '$1 + $2' add.sh; then {judges("fail", feedback="add.sh does not add.")}
elif grep -qF '"{UNKNOWABLE["id"]}"' "$HEYAIRA_TASK_FILE"; then
    {reports(results=[_result("goal", "pass"), _NO_EVIDENCE])}
else {judges()}
fi
""",
}
SYNTHETIC = Crew(
    Kind.SYNTHETIC, "synthetic", {"runtime": "synthetic-worker"}, {"runtime": "synthetic-verifier"}
)


def _scripted_worker(turn):
    change = WRONG if MISTAKE in turn.text and _REJECTION not in turn.text else FIXES
    before = re.search(r"Before anything else run `(.+?)` once", turn.text)
    return steps(Shell(f"{before[1]} && {change}" if before else change), Say("Changed add.sh."))(turn)


def _scripted_verifier(turn):
    if not turn.results:
        return Shell(f"cat {re.search(r'candidate is at `(.+?)`', turn.text)[1]}/add.sh")
    results = [_result("goal", "pass" if "$1 + $2" in turn.results[0] else "fail")]
    return Answer({"results": results + [_NO_EVIDENCE] * (UNKNOWABLE["description"] in turn.text)})


def real_cli(name, home, cleanup):
    model = cleanup.enter_context(ScriptedModel(by_role(_scripted_worker, _scripted_verifier)))
    environment = agent_clis.environment(home, model)
    agent_clis.log_in(name, home, model)
    return Crew(Kind.REAL_CLI, name, {"runtime": name}, {"runtime": name}, environment)


def real_provider(agent):
    """The user's own CLI and login, as `heyaira bridge run` would find them in this shell."""
    runtime, _, model = agent.partition(":")
    profile = {"runtime": runtime} | ({"model": model} if model else {})
    shell = {name: value for name, value in os.environ.items() if not name.startswith("HEYAIRA_")}
    return Crew(Kind.REAL_PROVIDER, agent, profile, profile, shell)
