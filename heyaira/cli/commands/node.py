import sys

import click

from heyaira.cli.client import Client, segment
from heyaira.cli.options import project_option
from heyaira.cli.output import json_option, print_json, report, say, tell


@click.group()
def node() -> None:
    """Machines that run agents."""


@node.command()
@click.argument("name")
@project_option
@json_option
def add(as_json: bool, **request: object) -> None:
    """Print a one-time code with which a machine enrols, and nothing else.

    \b
      heyaira node add build-mac
      heyaira bridge enroll https://heyaira.example.com CODE    # on that machine
    """
    client = Client.configured()
    added = client.post("nodes", request)
    if as_json:
        print_json(added)
        return
    say(added["code"])
    if sys.stdout.isatty():
        tell(f"On that machine, run: heyaira bridge enroll {client.url} {added['code']}")


@node.command()
@click.argument("name")
@project_option
@json_option
def revoke(name: str, project: str | None, as_json: bool) -> None:
    """End a node's access. Its attempts are stopped, and none of them can be accepted.

    \b
      heyaira node revoke build-mac
    """
    revoked = Client.configured().post(f"nodes/{segment(name)}/revoke", {"project": project})
    report(revoked, as_json, f"Node {name} is revoked.")


@node.command()
@click.argument("name")
@click.argument("project")
@json_option
def share(name: str, project: str, as_json: bool) -> None:
    """Let a node serve one more of your projects. Its own policy must name that project too."""
    shared = Client.configured().post(f"nodes/{segment(name)}/share", {"project": project})
    report(shared, as_json, f"Node {name} may now serve project {project}.")
