from pathlib import Path
from typing import Any

import click

from heyaira.cli.follow import follow_and_exit
from heyaira.cli.launch.last_run import recall
from heyaira.cli.launch.options import LaunchOptions, launch_options
from heyaira.cli.launch.place import Place
from heyaira.cli.launch.submit import submit
from heyaira.cli.options import FILE, timeout_option
from heyaira.cli.output import Json, json_option, one_line, styled, tell
from heyaira.cli.report import print_task
from workflow.protocol.errors import BadInput


@click.command()
@click.argument("goal", required=False)
@click.option("--file", type=FILE, help="A task file. Options override it.")
@click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="CMD",
    help="Must exit 0 on the result. Repeats. With no criterion at all: the checks last used here, "
    "else the repository's usual test command.",
)
@click.option(
    "--criterion", "reviews", multiple=True, metavar="TEXT", help="For the verifier to judge. Repeats."
)
@click.option(
    "--protect", multiple=True, metavar="GLOB", help="Paths to leave alone, as in .gitignore. Repeats."
)
@click.option("--result-file", "results", multiple=True, metavar="PATH", help="Must be left behind. Repeats.")
@click.option("--attempts", type=int, metavar="N", help="Work attempts, corrections included. Default: 2.")
@click.option("--title", metavar="TEXT", help="Default: the start of the goal.")
@launch_options
@click.option("--detach", is_flag=True, help="Return once the task is dispatched.")
@timeout_option
@json_option
def run(
    goal: str | None,
    file: Path | None,
    checks: tuple[str, ...],
    reviews: tuple[str, ...],
    protect: tuple[str, ...],
    results: tuple[str, ...],
    attempts: int | None,
    title: str | None,
    detach: bool,
    timeout: float | None,
    as_json: bool,
    **who_and_where: Any,
) -> None:
    """Have an agent reach GOAL in this repository, and a separate verifier judge the exact commit.

    The work starts from HEAD, in a private checkout, and arrives on a new branch. Your own files are not
    touched. Exits 0 for done, 1 for any other rest. Ctrl-C detaches.

    \b
      heyaira run "Fix the rounding of totals" --check "pytest -q"
      heyaira run "Add --json" --criterion "The manual describes it" --agent codex
      heyaira run --file task.toml --detach
    """
    options = LaunchOptions(**who_and_where)
    if not file and goal is None:
        raise click.UsageError("Give a goal, or --file.")
    if goal and goal.lower().endswith(".toml") and len(goal.split()) == 1:
        raise BadInput(f"'{goal}' is a file's name, not a goal. For a task file, use --file {goal}.")
    task: Json = _from_file(file, goal) if file else {"goal": goal}
    place = Place.of(options, task.get("dispatch") or {})
    task |= _paths(place, task, protect, results) | ({"title": title} if title else {})
    if attempts is not None:
        task["limits"] = task.get("limits", {}) | {"max_work_attempts": attempts}
    task["criteria"], remark = _given_criteria(task, checks, reviews)
    if not task["criteria"]:
        task["criteria"], remark = _usual_criteria(place, task.get("workdir", "."))

    way, task = submit(task, options, place)
    if remark:
        tell(one_line(remark))
    if detach:
        print_task(task, as_json=as_json)
        return
    tell("\n", styled(f"Task {task['id']}: {one_line(task['title'])}", bold=True))
    tell(styled(_crew_in_words(task["profiles"], way.arrangement.names), dim=True))
    tell(styled(f"{way.client.url}/tasks/{task['id']}", dim=True), "\n")
    follow_and_exit(way.client, task, timeout, as_json)


def _from_file(file: Path, goal: str | None) -> Json:
    from heyaira.cli.task_files import read_task

    return read_task(file, goal)


def _crew_in_words(profiles: Json, names: dict[str, str]) -> str:
    worker, verifier = (
        profile and names.get(profile["name"], profile["name"])
        for profile in (profiles["worker"], profiles["verifier"])
    )
    return f"Agent {worker}, " + (f"verifier {verifier}" if verifier else "judged by commands alone")


def _paths(place: Place, task: Json, protect: tuple[str, ...], results: tuple[str, ...]) -> Json:
    """Paths are typed from the working folder; a task names them from the repository's root."""
    given: Json = {"protected": list(protect), "result_files": list(results)}
    if here := place.repository:
        given = {
            "protected": [glob for typed in protect for glob in here.globs_from_root(typed)],
            "result_files": [here.from_root(path) for path in results],
            "workdir": task.get("workdir", here.workdir),
        }
    return {name: value for name, value in given.items() if value}


def _given_criteria(task: Json, checks: tuple[str, ...], reviews: tuple[str, ...]) -> tuple[list[Json], str]:
    """Each option replaces the file's criteria of its own kind."""
    kept, replaced = [], []
    for criterion in task.get("criteria", ()):
        if checks if criterion.get("command") else reviews:
            replaced.append(criterion["id"])
        else:
            kept.append(criterion)
    given = [{"command": command} for command in checks] + [{"description": text} for text in reviews]
    return kept + given, f"The options replace the file's criteria {', '.join(replaced)}." if replaced else ""


def _usual_criteria(place: Place, workdir: str) -> tuple[list[Json], str]:
    from bridge import conventions

    if here := place.repository:
        here.commit("HEAD")
        commands, origin = recall(place.home, here.root).checks.get(workdir), "the checks last used here"
        if not commands and (usual := conventions.usual_check(here.root, workdir)):
            commands, origin = [usual], "the repository's usual test command"
        if commands:
            named = ", ".join(f"`{command}`" for command in commands)
            return [
                {"command": command} for command in commands
            ], f"No criterion given; using {origin}: {named}"
    raise BadInput(
        "No criterion, and no usual test command here. Say what done means: --check CMD or --criterion TEXT.",
        field="criteria",
    )
