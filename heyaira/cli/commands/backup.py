from pathlib import Path

import click

from heyaira.cli.options import FILE
from heyaira.cli.output import json_option, report
from heyaira.home import Home
from heyaira.stack import backup as backups
from workflow.protocol.errors import Conflict


@click.command()
@click.argument("file", type=FILE)
@click.option("--force", is_flag=True, help="Overwrite FILE if it exists.")
@json_option
def backup(file: Path, force: bool, as_json: bool) -> None:
    """Write the server's whole state to FILE: its database, signing key and secret key.

    The stack may be running. Agents' commits are in your repositories, under refs/heyaira/.
    """
    if file.exists() and not force:
        raise Conflict(f"{file} exists. Choose another name, or add --force.")
    backups.back_up(Home.current(), file)
    facts = {"file": str(file.absolute()), "bytes": file.stat().st_size}
    report(facts, as_json, f"Wrote {file}. It holds the signing key: keep it private.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Replace the present state, after backing it up.")
@json_option
def restore(file: Path, replace: bool, as_json: bool) -> None:
    """Read the server's state back from FILE. The stack must be down."""
    kept = backups.restore(Home.current(), file, replace=replace)
    report(
        {"file": str(file.absolute()), "replaced_state": str(kept) if kept else None},
        as_json,
        *[f"The state that was here is in {kept}."] if kept else [],
        f"Restored {file}. Start the stack with `heyaira up --detach`.",
    )
