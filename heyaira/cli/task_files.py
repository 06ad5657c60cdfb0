"""Task, revision and plan files, as the requests that they stand for."""

from pathlib import Path

from heyaira.cli.output import Json
from workflow.protocol.requests import CreatePlan, ReviseTask, TaskFile
from workflow.protocol.schema import Input
from workflow.protocol.toml import parse_from, read_table

NO_VERIFIER = "none"
"""TOML has no null."""


def read_task(path: Path, goal: str | None) -> Json:
    table = read_table(path) | ({"goal": goal} if goal else {})
    return _checked(TaskFile, table, path)


def read_revision(path: Path) -> Json:
    # The task's id travels in the address; any will do for the check.
    request = _checked(ReviseTask, read_table(path) | {"task_id": 1}, path)
    del request["task_id"]
    return request


def read_plan(path: Path) -> Json:
    return _checked(CreatePlan, read_table(path), path)


def _checked(schema: type[Input], table: Json, path: Path) -> Json:
    request = parse_from(path, schema, table).model_dump(mode="json", exclude_unset=True)
    for holder in (request, *request.get("tasks", ())):
        if holder.get("dispatch", {}).get("verifier") == NO_VERIFIER:
            holder["dispatch"]["verifier"] = None
    return request
