import sys

import click

from heyaira.cli.client import LARGEST_PAGE, Client
from heyaira.cli.options import task_argument
from heyaira.cli.output import Json, json_option, one_line, print_json, say, styled, tell

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@task_argument
@click.option("--stat", is_flag=True, help="List the files alone.")
@click.option("--path", metavar="GLOB", help="Only files that match.")
@click.option("--previous", is_flag=True, help="Against the attempt before, instead of the base.")
@click.option("--attempt", metavar="UUID", help="This attempt's work, instead of the newest.")
@json_option
def diff(
    task_id: int, stat: bool, path: str | None, previous: bool, attempt: str | None, as_json: bool
) -> None:
    """Print the task's kept work as a diff against its base.

    \b
      heyaira diff 12 --stat
      heyaira diff 12 --previous
    """
    pages = Client.configured().pages(
        f"tasks/{task_id}/diff",
        attempt=attempt,
        path=path,
        against="previous" if previous else "base",
        patches="false" if stat else "true",
        **LARGEST_PAGE,
    )
    if as_json:
        read = list(pages)
        print_json(read[-1] | {"files": [file for page in read for file in page["files"]]})
        return
    shown = cut = 0
    for page in pages:
        for file in page["files"]:
            (_print_stat if stat else _print_patch)(file)
            shown, cut = shown + 1, cut + (file["cut"] and not stat)
    if partial := cut + page["files_left_out"]:
        whole = f"git diff {page['base']} {page['commit']}"
        tell(f"Files cut or left out for their size: {partial}. On the node, `{whole}` shows all.")
    elif not shown:
        tell("No file matches." if path else f"Task {task_id} has no change to show.")


def _print_stat(file: Json) -> None:
    name = f"{file['old_path']} → {file['path']}" if file["old_path"] else file["path"]
    added, removed = styled(f"{file['added']:+6}", "green"), styled(f"-{file['removed']}".rjust(7), "red")
    guarded = styled("  (guarded)" if file["guarded"] else "", "yellow")
    say(f"{file['status']:8}", added, removed, "  ", one_line(name), guarded)


def _print_patch(file: Json) -> None:
    if not sys.stdout.isatty():
        say(file["patch"].removesuffix("\n"))
        return
    header, marker, hunks = file["patch"].partition("\n@@")
    lines = (marker[1:] + hunks).removesuffix("\n").split("\n") if marker else []
    say(styled(header.removesuffix("\n") + "\n", bold=True), newline=False)
    say(*(styled(line + "\n", _COLOURS.get(line[:1])) for line in lines), newline=False)
