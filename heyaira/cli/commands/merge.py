import click

from heyaira.cli.client import Client
from heyaira.cli.options import task_argument, version_option
from heyaira.cli.output import json_option, one_line, report, tell
from heyaira.cli.report import merge_in_words
from workflow.protocol.errors import Conflict

SLOW_SECONDS = 2


@click.command()
@task_argument
@click.option("--into", metavar="BRANCH", help="Defaults to the branch that the workspace has checked out.")
@click.option("--squash", is_flag=True, help="One commit, with the verified tree.")
@click.option("--pr", is_flag=True, help="Open a pull request through the node's `gh` instead.")
@version_option
@json_option
def merge(task_id: int, as_json: bool, **request: object) -> None:
    """Merge exactly the commit that the receipt names, and wait until that is done.

    If the target has moved, the merged tree must pass the task's commands first. A conflict, a failed
    command or uncommitted work in the way changes nothing, and exits 2.

    \b
      heyaira merge 12 --squash
      heyaira merge 12 --into main --pr
    """
    client, path = Client.configured(), f"tasks/{task_id}"
    task = client.post(f"{path}/merge", request)
    try:
        task = client.get(f"{path}/wait", patient=True, timeout=SLOW_SECONDS)
        if task["merge"]["state"] == "pending":
            tell(f"Waiting for node {task['node']}. If the target has moved, it runs the commands again.")
        while task["merge"]["state"] == "pending":
            task = client.get(f"{path}/wait", patient=True)
    except KeyboardInterrupt:
        tell(f"\nThe merge goes on; `heyaira show {task_id}` says how it ended.")
        raise
    if task["merge"]["state"] == "failed":
        raise Conflict(f"Task {task_id} was not merged. {task['merge']['detail']}", code="merge_failed")
    report(task, as_json, f"Task {task_id}: {one_line(merge_in_words(task['merge']))}")
