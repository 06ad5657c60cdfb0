"""Held-out checks through a real stack and sandbox, with synthetic agents that repeat all they are shown."""

from tests.harness.agents import FIXES, by_attempt, judges, then, writes

SECRET = "forty-one-plus-one"
HIDDEN = f'echo {SECRET}; [ "$(sh add.sh 41 1)" = 42 ]\n'
UNSEEN = [
    {"id": "unseen", "command": "sh unseen/sums.sh", "held_out": {"ref": "acceptance", "paths": ["unseen/"]}}
]
# Prints the checkout, every object that its Git can reach, the package cache and the task.
SHOWS_ALL = """grep -rs '' . "$XDG_CACHE_HOME" --exclude-dir=.git; git cat-file --batch-all-objects --batch |
    tr -cd '[:print:]\\n'; cat "${HEYAIRA_TASK_FILE:-/dev/null}" -"""
# As the code under test it runs beside the held-out file, and tries to pass it on.
SMUGGLES = writes(
    "add.sh",
    'mkdir -p "$XDG_CACHE_HOME"; cat unseen/* 2>/dev/null | '
    'tee -a "$XDG_CACHE_HOME/kept" test.sh >&2; echo 5\n',
)


def with_acceptance_branch(stack):
    repository = stack.repository()
    repository.git("switch", "--create", "acceptance")
    repository.commit({"unseen/sums.sh": HIDDEN})
    repository.git("switch", "main")
    return repository


def test_nothing_that_reaches_a_worker_holds_a_held_out_file(stack):
    repository = with_acceptance_branch(stack)
    task = stack.run(
        then(SHOWS_ALL, by_attempt(SMUGGLES, FIXES)),
        f"{SHOWS_ALL}; sh test.sh",
        verifier=then(SHOWS_ALL, judges()),
        repository=repository,
        criteria=UNSEEN,
    ).wait()
    assert (task.phase, task.outcomes) == ("done", ["candidate", "verdict"] * 2)
    chunks = stack.get(f"tasks/{task.id}/log", limit=500)["chunks"]
    assert {chunk["stream"] for chunk in chunks if SECRET in chunk["text"]} == {"check:unseen"}
    assert "sh add.sh 2 3" in "".join(chunk["text"] for chunk in chunks if chunk["stream"] == "agent")
    kept = repository.git("log", "--patch", f"--glob=refs/heyaira/{task.id}/*")
    assert "verdict.json" in kept
    assert SECRET not in kept + str(task.json) + str(task.history())


def test_the_work_cannot_supply_a_held_out_check(stack):
    repository = with_acceptance_branch(stack)
    supplies = then(writes("add.sh", "echo 5\n"), writes("unseen/sums.sh", "exit 0\n"))
    task = stack.run(supplies, repository=repository, criteria=UNSEEN, limits={"max_work_attempts": 1}).wait()
    unseen = next(criterion for criterion in task.criteria if criterion.id == "unseen")
    assert (unseen.result, unseen.feedback) == ("fail", "The held-out command of 'unseen' did not pass.")
