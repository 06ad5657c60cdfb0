"""Input past a limit is refused with that limit's name, and pages end at their size."""

import pytest

from tests.server.world import ran
from workflow.protocol import limits
from workflow.protocol.errors import BadInput
from workflow.protocol.requests import CreatePlan, CreateTask, ListTasks, RetryTask
from workflow.protocol.schema import parse

CHECK = {"command": "true"}


def task(**fields):
    return CreateTask, {"goal": "Go."} | fields


def plan(size):
    return CreatePlan, {"tasks": [{"name": f"t{n}", "goal": "Go.", "criteria": [CHECK]} for n in range(size)]}


INPUT_OF_SIZE = {
    "GOAL_BYTES": lambda size: task(goal="x" * size),
    "NOTE_BYTES": lambda size: (RetryTask, {"task_id": 1, "note": "x" * size}),
    "COMMAND_BYTES": lambda size: task(criteria=[{"command": "x" * size}]),
    "DESCRIPTION_BYTES": lambda size: task(criteria=[{"description": "x" * size}]),
    "TITLE_BYTES": lambda size: task(title="x" * size),
    "PATH_BYTES": lambda size: task(documents=["x" * size]),
    "NAME_CHARACTERS": lambda size: task(dispatch={"node": "x" * size}),
    "CRITERIA_PER_TASK": lambda size: task(criteria=[CHECK] * size),
    "ITEMS_PER_LIST": lambda size: task(guarded=["x"] * size),
    "PARENTS_PER_TASK": lambda size: task(dispatch={"after": [1] * size}),
    "TASKS_PER_PLAN": plan,
    "WORK_ATTEMPTS": lambda size: task(limits={"max_work_attempts": size}),
    "LONGEST_DEADLINE_SECONDS": lambda size: task(limits={"max_seconds": size}),
    "PAGE_ROWS": lambda size: (ListTasks, {"limit": str(size)}),
}


@pytest.mark.parametrize("name", INPUT_OF_SIZE)
def test_input_is_taken_up_to_its_limit_and_refused_by_name_past_it(name):
    limit = getattr(limits, name)
    parse(*INPUT_OF_SIZE[name](limit))
    with pytest.raises(BadInput, match=rf"{name} \({limit}") as refusal:
        parse(*INPUT_OF_SIZE[name](limit + 1))
    assert refusal.value.field


def test_history_pages_end_at_their_size_and_lose_nothing(world):
    task = world.dispatch(limits={"max_work_attempts": 9})
    for _ in range(3):
        world.work(ran(exit_code=1))
        world.act("retry", task, note="x" * limits.NOTE_BYTES)
    pages = [world.act("history", task)]
    while pages[-1].next:
        pages.append(world.act("history", task, cursor=pages[-1].next))
    assert [sum("xxx" in entry.detail for entry in page.entries) for page in pages] == [1, 1, 1]
    sequences = [entry.sequence for page in pages for entry in page.entries]
    assert sequences == list(range(1, len(sequences) + 1))
