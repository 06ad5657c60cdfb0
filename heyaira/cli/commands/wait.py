import click

from heyaira.cli.client import Client
from heyaira.cli.follow import follow_and_exit
from heyaira.cli.options import task_argument, timeout_option
from heyaira.cli.output import json_option


@click.command()
@task_argument
@timeout_option
@json_option
def wait(task_id: int, timeout: float | None, as_json: bool) -> None:
    """Follow a task, through corrections and automatic retries, until it comes to rest.

    Exits 0 for done, 1 for any other rest, 124 when the timeout passes.

    \b
      heyaira wait 12 --timeout 600 && heyaira merge 12
    """
    client = Client.configured()
    follow_and_exit(client, client.get(f"tasks/{task_id}", patient=True), timeout, as_json)
