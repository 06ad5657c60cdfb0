import sys
import time
from pathlib import Path
from typing import Any

import click

from heyaira.cli.client import Client
from heyaira.cli.exits import Exit
from heyaira.cli.follow import exit_code_of, follow
from heyaira.cli.launch.options import LaunchOptions, launch_options
from heyaira.cli.launch.place import Place
from heyaira.cli.launch.submit import submit
from heyaira.cli.options import FILE, timeout_option
from heyaira.cli.output import Json, json_option, one_line, print_json, say, styled, tell
from heyaira.cli.report import headline
from heyaira.cli.task_files import read_plan


@click.command()
@click.argument("file", type=FILE)
@launch_options
@click.option("--wait", is_flag=True, help="Follow every task to its rest. Exits 0 if all are done.")
@timeout_option
@json_option
def plan(file: Path, wait: bool, timeout: float | None, as_json: bool, **who_and_where: Any) -> None:
    """Create and dispatch the [[tasks]] of FILE, all or none. Returns at once.

    Each has a `name`, and may list in `after` the names of tasks whose accepted commits it builds on. The
    options stand for the plan's [dispatch]; a task's own [tasks.dispatch] overrides them.

    \b
      heyaira plan plan.toml --agent claude
      heyaira plan plan.toml --wait
    """
    options, request = LaunchOptions(**who_and_where), read_plan(file)
    place = Place.of(options, request.get("dispatch", {}))
    for task in request["tasks"]:
        task.setdefault("workdir", place.repository.workdir if place.repository else ".")
        own, shared = task.get("dispatch", {}), {"node": place.node, "workspace": place.workspace}
        if any(own.get(name, value) != value for name, value in shared.items()):
            # This repository's commit and this shell's variables mean nothing in another workspace.
            task["dispatch"] = {"base": None, "handover": None, "node": None} | own
    way, created = submit(request, options, place)
    if as_json:
        print_json(created)
    else:
        _print_plan(created, request["tasks"])
    code = _follow_all(way.client, created["tasks"], timeout) if wait or timeout is not None else Exit.OK
    tell("\n", styled("Next: ", bold=True), f"heyaira list --plan {created['id']}")
    sys.exit(code)


def _print_plan(created: Json, tasks: list[Json]) -> None:
    say(styled(f"Plan {created['id']}: {one_line(created['title'])}".removesuffix(": "), bold=True))
    for task in tasks:
        after = f"  after {', '.join(task['after'])}" if task.get("after") else ""
        say(f"{created['tasks'][task['name']]:5}  {task['name']}", styled(after, dim=True))


def _follow_all(client: Client, tasks: dict[str, int], timeout: float | None) -> Exit:
    began, codes = time.monotonic(), []
    for name, number in sorted(tasks.items(), key=lambda item: item[1]):
        left = None if timeout is None else max(timeout - (time.monotonic() - began), 0)
        tell("\n", styled(f"Task {number}: {name}", bold=True))
        task = follow(client, client.get(f"tasks/{number}", patient=True), left)
        tell(headline(task))
        if task["blocker"]:
            tell("  ", one_line(task["blocker"]["next_step"]))
        codes.append(exit_code_of(task))
    return max(codes)
