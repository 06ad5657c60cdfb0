from collections.abc import Iterator

import click

from heyaira.cli.client import LARGEST_PAGE, Client
from heyaira.cli.options import task_argument
from heyaira.cli.output import Json, json_option, one_line, print_json, say, styled, tell
from workflow.protocol import limits
from workflow.protocol.terminal import plain


@click.command()
@task_argument
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the task comes to rest.")
@click.option("--attempt", metavar="UUID", help="Only this attempt, by its id in `show --json`.")
@click.option("--stream", metavar="NAME", help="Only `agent`, `setup`, `bridge` or `check:ID`.")
@json_option
def logs(task_id: int, follow: bool, attempt: str | None, stream: str | None, as_json: bool) -> None:
    """Print what setup, the agents and the checks wrote, oldest first.

    \b
      heyaira logs 12 --follow
      heyaira logs 12 --stream check:tests
    """
    pages = _pages(Client.configured(), task_id, follow, attempt=attempt, stream=stream)
    if as_json:
        read = list(pages)
        print_json(read[-1] | {"chunks": [chunk for page in read for chunk in page["chunks"]]})
        return
    source, text = None, "\n"
    for chunk in (chunk for page in pages for chunk in page["chunks"]):
        heading = one_line(f"── {chunk['purpose']} {chunk['number']} · {chunk['stream']} ──")
        if heading != source:
            say("" if text.endswith("\n") else "\n", styled(source := heading, "cyan"))
        say(text := plain(chunk["text"]), newline=False)
    say(newline=not text.endswith("\n"))
    if source is None:
        tell("Nothing has been logged.")


def _pages(client: Client, task_id: int, follow: bool, **only: str | None) -> Iterator[Json]:
    cursor, path, wait = 0, f"tasks/{task_id}/log", limits.WAIT_SECONDS if follow else 0
    while True:
        page = client.get(path, patient=follow, cursor=cursor, wait=wait, **LARGEST_PAGE, **only)
        yield page
        cursor = page["next"]
        if not page["more"] and (page["at_rest"] or not follow):
            return
