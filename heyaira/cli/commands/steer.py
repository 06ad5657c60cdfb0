"""`retry`, `revise` and `cancel`. Each returns at once."""

from pathlib import Path

import click

from heyaira.cli.client import Client
from heyaira.cli.options import FILE, task_argument, version_option
from heyaira.cli.output import json_option
from heyaira.cli.report import print_task

_OF_THE_SURROUNDINGS = ("missing_tool", "not_logged_in", "preparation_failed")


@click.command()
@task_argument
@click.option("--note", metavar="TEXT", help="For the agent: guidance, or the answer to its question.")
@click.option("--attempts", type=int, metavar="N", help="Make a new revision with N fresh work attempts.")
@click.option("--verify", is_flag=True, help="Judge the same commit again instead of working on it.")
@click.option("--now", is_flag=True, help="Start even though the account was out of quota.")
@version_option
@json_option
def retry(task_id: int, as_json: bool, **request: object) -> None:
    """Send a blocked or rejected task on, from its kept work. Returns at once.

    A task from `heyaira run` that lacked a program, a login or a working setup gets this shell's PATH and
    variables, and the workspace's present settings. A variable that this shell lacks keeps its value.

    \b
      heyaira retry 12 --note "Use the existing date parser."
      heyaira retry 12 --attempts 4 && heyaira wait 12
    """
    client = Client.configured()
    task = client.get(f"tasks/{task_id}")
    if task["blocker"] and task["blocker"]["reason"] in _OF_THE_SURROUNDINGS:
        from heyaira.cli.launch.renewal import renew

        renew(task)
    print_task(client.post(f"tasks/{task_id}/retry", request), as_json=as_json)


@click.command()
@task_argument
@click.option("--file", type=FILE, required=True, help="A task file. Fields that it leaves out stay.")
@version_option
@json_option
def revise(task_id: int, file: Path, version: int | None, as_json: bool) -> None:
    """Give a task a new revision. Its active attempt is stopped, and its kept work carries over.

    \b
      heyaira revise 12 --file task.toml
    """
    from heyaira.cli.task_files import read_revision

    request = read_revision(file) | ({} if version is None else {"version": version})
    print_task(Client.configured().post(f"tasks/{task_id}/revise", request), as_json=as_json)


@click.command()
@task_argument
@click.option("--reason", metavar="TEXT", help="For the task's history.")
@version_option
@json_option
def cancel(task_id: int, as_json: bool, **request: object) -> None:
    """Stop a task for good. Work done so far is kept.

    \b
      heyaira cancel 12 --reason "No longer needed."
    """
    print_task(Client.configured().post(f"tasks/{task_id}/cancel", request), as_json=as_json)
