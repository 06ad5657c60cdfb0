"""`list` and `show`. They are typed all day, so they import next to nothing."""

import shutil
import sys
from datetime import UTC, datetime

import click

from heyaira.cli.client import Client
from heyaira.cli.options import project_option, task_argument
from heyaira.cli.output import Json, json_option, one_line, print_json, say, styled, tell
from heyaira.cli.report import coloured, print_task, state_of
from workflow.protocol.phases import Phase, Status


@click.command("list")
@click.option("--status", type=click.Choice([status.value for status in Status]))
@click.option("--phase", type=click.Choice([phase.value for phase in Phase]), metavar="PHASE")
@click.option("--search", metavar="WORDS", help="Words, or beginnings of words, in the title or goal.")
@click.option("--label", metavar="LABEL")
@click.option("--workspace", metavar="NAME")
@click.option("--plan", type=int, metavar="ID")
@click.option("--limit", type=int, metavar="N", help="Rows on a page; 50 unless told.")
@click.option("--cursor", type=int, metavar="NEXT", help="Where the page before ended.")
@project_option
@json_option
def list_(as_json: bool, **filters: str | int | None) -> None:
    """List tasks, newest first.

    \b
      heyaira list --status blocked
      heyaira list --search "json export" --json
    """
    page = Client.configured().get("tasks", patient=False, **filters)
    if as_json:
        print_json(page)
    elif page["tasks"]:
        _print_rows(page["tasks"])
        if page["next"] is not None:
            tell(f"There are more: add --cursor {page['next']}")
    elif any(value is not None for name, value in filters.items() if name != "project"):
        tell("No task matches.")
    else:
        tell('No tasks yet. In a Git repository, try: heyaira run "GOAL" --check "COMMAND"')


@click.command()
@task_argument
@json_option
def show(task_id: int, as_json: bool) -> None:
    """Show a task's criteria with their evidence, its attempts, and the next step.

    \b
      heyaira show 12
    """
    print_task(Client.configured().get(f"tasks/{task_id}"), as_json=as_json, full=True)


def _print_rows(tasks: list[Json]) -> None:
    rows = [["ID", "STATE", "UPDATED", "WORKSPACE"]]
    for task in tasks:
        state = f"blocked: {task['blocker']['reason']}" if task["blocker"] else state_of(task)
        merged = ", merged" if (task["merge"] or {}).get("state") == "merged" else ""
        rows.append([str(task["id"]), state + merged, _age(task["last_event_at"]), task["workspace"] or "-"])
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    header, *cells = [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
    room = max(shutil.get_terminal_size().columns - sum(widths), 20) if sys.stdout.isatty() else sys.maxsize
    say(styled("".join(header) + "TITLE", dim=True))
    for task, (number, state, *rest) in zip(tasks, cells, strict=True):
        title = one_line(task["title"])
        say(
            number,
            coloured(state_of(task), state),
            *rest,
            title if len(title) <= room else title[: room - 1] + "…",
        )


def _age(moment: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{int(seconds // size)}{unit} ago" for unit, size in units if seconds >= size), "just now")
