"""Synthetic agents: shell commands that stand where a model would. Join them with `then`."""

import json
from shlex import quote


def writes(path, text="written\n"):
    return f'mkdir -p "$(dirname {quote(path)})" && printf %s {quote(text)} > {quote(path)}'


def then(*commands):
    return " && ".join(f"{{ {command}\n}}" for command in commands)


def by_attempt(*commands):
    """The first command on the first attempt, and so on; the last one from then on."""
    number = r"""$(sed -n 's/.*"attempt": *\([0-9][0-9]*\).*/\1/p' "$HEYAIRA_TASK_FILE")"""
    labels = [*range(1, len(commands)), "*"]
    cases = "".join(f"{label}) {command}\n;; " for label, command in zip(labels, commands, strict=True))
    return f"case {number} in {cases}esac"


def reports(**report):
    return f'printf %s {quote(json.dumps(report))} > "$HEYAIRA_REPORT_FILE"'


def judges(result="pass", criteria=("goal",), path="add.sh", feedback=""):
    """A verifier that gives each of the criteria this result, citing one file."""
    verdict = {"result": result, "feedback": feedback, "evidence": [{"path": path}]}
    return reports(results=[{"criterion": criterion, **verdict} for criterion in criteria])


# For the sample repository, whose add.sh subtracts.
FIXES = writes("add.sh", "echo $(($1 + $2))\n")
WRONG = writes("add.sh", "echo $(($1 * $2))\n")
CHECK = "sh test.sh"
