"""Writes the pages of this folder from the code: ./dev python docs/reference/generate.py"""

import ast
import inspect
import json
import os
import re
from itertools import pairwise
from pathlib import Path

import click
import django

from heyaira.cli import SECTIONS, command_line
from heyaira.cli.exits import Exit
from workflow.protocol import limits
from workflow.protocol.reasons import NEVER_AUTOMATIC, REMEDIES, Reason
from workflow.protocol.requests import CreatePlan, TaskFile
from workflow.protocol.schema import Schema

FOLDER = Path(__file__).parent


def table(headings: list[str], rows: list[list[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *cells])


def member_docstrings(enumeration: type) -> dict[str, str]:
    [definition] = ast.parse(inspect.getsource(enumeration)).body
    return {
        member.targets[0].id: text.value.value
        for member, text in pairwise(definition.body)
        if isinstance(member, ast.Assign) and isinstance(text, ast.Expr)
    }


def command_line_page() -> list[str]:
    meanings = member_docstrings(Exit)
    parts = [
        "# Command line",
        "With `--json`, a command prints one JSON document on stdout, and progress on stderr. Nothing "
        "prompts unless stdin is a terminal.",
        table(["Exit code", "Meaning"], [[str(code.value), meanings[code.name]] for code in Exit]),
        "Commands talk to the server in `HEYAIRA_URL` with `HEYAIRA_TOKEN`, else to the one from `heyaira "
        "login`, else to the embedded stack of `HEYAIRA_HOME`. `HEYAIRA_PROJECT` stands for `--project`.",
    ]
    root = click.Context(command_line, info_name="heyaira", terminal_width=100)
    for heading, names in SECTIONS.items():
        parts.append(f"## {heading}")
        for name in names:
            parts += command_help(command_line.get_command(root, name), root)
    return parts


def command_help(command: click.Command, parent: click.Context) -> list[str]:
    context = click.Context(command, parent, info_name=command.name, help_option_names=[])
    if isinstance(command, click.Group):
        return [part for each in command.commands.values() for part in command_help(each, context)]
    return [f"### {context.command_path}", f"```text\n{command.get_help(context)}\n```"]


def fields_of(schema: dict) -> str:
    rows = []
    for name, field in schema["properties"].items():
        default = field.get("default")
        shown = "" if default in (None, "", []) or isinstance(default, dict) else f"`{json.dumps(default)}`"
        required = "required" if name in schema.get("required", ()) else shown
        rows.append([f"`{name}`", type_of(field), required, field.get("description", "")])
    return table(["Field", "Type", "Default", "Meaning"], rows)


def type_of(field: dict) -> str:
    if choices := field.get("anyOf"):
        return " or ".join(type_of(choice) for choice in choices if choice.get("type") != "null")
    if reference := field.get("$ref"):
        name = reference.rpartition("/")[2]
        return "[Reason](reasons.md)" if name == "Reason" else f"[{name}](#{name.lower()})"
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    return f"list of {type_of(field['items'])}" if field["type"] == "array" else field["type"]


def parts_of(*schemas: type[Schema]) -> list[str]:
    """The objects and choices that the fields of `schemas` refer to."""
    nested = {
        name: part for each in schemas for name, part in each.model_json_schema().get("$defs", {}).items()
    }
    return [
        text
        for name, part in sorted(nested.items())
        if name != "Reason"
        for text in (f"### {name}", part.get("description"), (type_of if "enum" in part else fields_of)(part))
        if text
    ]


def files_page() -> list[str]:
    return [
        "# Task and plan files",
        "Both are TOML in UTF-8. Paths start at the repository's root, and patterns are in `.gitignore` "
        'syntax. TOML has no null, so write `verifier = "none"` for commands alone. Unknown keys are errors.',
        "## Task file",
        "For `heyaira run --file` and `heyaira revise --file`. `--check` replaces the file's commands and "
        "`--criterion` its reviews; any other option replaces its own field.",
        f"```toml\n{(FOLDER / 'task.toml').read_text()}```",
        fields_of(TaskFile.model_json_schema()),
        "## Plan file",
        "For `heyaira plan`. A task's base is merged with the accepted commits of those in `after`.",
        f"```toml\n{(FOLDER / 'plan.toml').read_text()}```",
        fields_of(CreatePlan.model_json_schema()),
        "## Parts",
        *parts_of(TaskFile, CreatePlan),
    ]


def tools_page() -> list[str]:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "heyaira.settings")
    django.setup()
    from workflow.operations import OPERATIONS

    parts = [
        "# MCP tools and REST routes",
        "MCP is at `/mcp` and REST under `/api/v1/`, both with `Authorization: Bearer TOKEN`. A GET takes "
        'its fields in the query string, any other route as JSON. Errors are `{"code", "message", "field"}`. '
        "`GET tasks/{task_id}/stream` gives a task's history as server-sent events, and resumes from "
        "`Last-Event-ID`.",
    ]
    for heading, is_tool in (("Tools", True), ("REST only", False)):
        parts.append(f"## {heading}")
        for operation in sorted(OPERATIONS.values(), key=lambda each: each.name):
            if operation.tool is is_tool:
                schema = operation.input.model_json_schema()
                parts += [
                    f"### {operation.name}",
                    f"`{operation.method} {operation.path}`",
                    operation.description,
                ]
                parts += [fields_of(schema)] if schema["properties"] else []
    return [*parts, "## Parts", *parts_of(*(operation.input for operation in OPERATIONS.values()))]


def limits_page() -> list[str]:
    parts = ["# Limits", f"{limits.__doc__} They are set in `workflow/protocol/limits.py`."]
    for heading, block in re.findall(r"^# (.+)\n((?:[A-Z].*\n)+)", inspect.getsource(limits), re.MULTILINE):
        lines = re.findall(r"^(\w+) = [^#\n]*(?:# (.*))?", block, re.MULTILINE)
        rows = [[f"`{name}`", in_units(name), meaning] for name, meaning in lines]
        parts += [f"## {heading}", table(["Limit", "Value", "Of"], rows)]
    return parts


def in_units(name: str) -> str:
    units = {
        "BYTES": ((1024**3, "GiB"), (1024**2, "MiB"), (1024, "KiB"), (1, "bytes")),
        "SECONDS": ((86400, "d"), (3600, "h"), (60, "min"), (1, "s")),
    }.get(name.rpartition("_")[2], ())
    value = getattr(limits, name)
    return next((f"{value // size:,} {unit}" for size, unit in units if value % size == 0), f"{value:,}")


def reasons_page() -> list[str]:
    meanings = member_docstrings(Reason)
    rows = [
        [f"`{reason}`", meanings[reason.name], REMEDIES[reason].format(id="ID", more="N")]
        for reason in Reason
    ]
    never = ", ".join(f"`{reason}`" for reason in sorted(NEVER_AUTOMATIC))
    return [
        "# Why a task blocks",
        "A blocked task keeps its work and waits for an operator. `heyaira show ID` gives the reason, "
        "its detail and the next step.",
        table(["Reason", "Meaning", "Remedy"], rows),
        f"A task's `limits.retry_on` may list any reason for automatic retries, apart from {never}.",
    ]


def pages() -> dict[Path, str]:
    made = {
        "cli.md": command_line_page(),
        "files.md": files_page(),
        "tools.md": tools_page(),
        "limits.md": limits_page(),
        "reasons.md": reasons_page(),
    }
    notice = "<!-- Written by generate.py from the code. Edit the code, then run it. -->"
    return {FOLDER / name: "\n\n".join([notice, *parts]) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
