"""Task, revision and plan files, as the requests that they stand for."""

from pathlib import Path

from heyaira.cli.output import Json
from workflow.protocol.errors import BadInput
from workflow.protocol.requests import CreatePlan, ReviseTask, TaskFile
from workflow.protocol.schema import Input
from workflow.protocol.toml import parse_from, read_table

NO_VERIFIER = "none"
"""TOML has no null."""


def read_task(path: Path, goal: str | None) -> Json:
    if "tasks" in (table := read_table(path)):
        raise BadInput(f"{path}: this is a plan. Start it with `heyaira plan`.")
    return _checked(TaskFile, table | ({"goal": goal} if goal else {}), path)


def read_revision(path: Path) -> Json:
    # The task's id travels in the address; any will do for the check.
    request = _checked(ReviseTask, read_table(path) | {"task_id": 1}, path)
    del request["task_id"]
    return request


def read_plan(path: Path) -> Json:
    if "goal" in (table := read_table(path)) and "tasks" not in table:
        raise BadInput(f"{path}: this is one task, with no [[tasks]]. Start it with `heyaira run --file`.")
    return _checked(CreatePlan, table, path)


def _checked(schema: type[Input], table: Json, path: Path) -> Json:
    request = parse_from(path, schema, table).model_dump(mode="json", exclude_unset=True)
    for holder in (request, *request.get("tasks", ())):
        if holder.get("dispatch", {}).get("verifier") == NO_VERIFIER:
            holder["dispatch"]["verifier"] = None
    return request
