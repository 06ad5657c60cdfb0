import sys
from collections.abc import Iterator

import click

from heyaira.cli.client import Client, segment
from heyaira.cli.options import project_option
from heyaira.cli.output import Json, json_option, report, tell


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
    report(added, as_json, added["code"])
    if sys.stdout.isatty():
        tell(f"On that machine, run: heyaira bridge enroll {client.url} {added['code']}")


@node.command("list")
@project_option
@json_option
def list_(project: str | None, as_json: bool) -> None:
    """List the project's nodes, each with the workspaces and runtimes that it allows."""
    nodes = [
        each for page in Client.configured().pages("overview", project=project) for each in page["nodes"]
    ]
    lines = [line for each in nodes for line in _describe(each)]
    report({"nodes": nodes}, as_json, *lines or ["No nodes yet. Add one with `heyaira node add NAME`."])


def _describe(node: Json) -> Iterator[str]:
    state = f"online, {node['busy']} of {node['slots']} slots busy" if node["online"] else "offline"
    yield f"{node['name']}: {state}"
    unready = {runtime["name"] for runtime in node["runtimes"] if not runtime["ready"]}
    for workspace in node["workspaces"]:
        runtimes = (f"{name} (not ready)" if name in unready else name for name in workspace["runtimes"])
        yield f"  {workspace['name']}: {', '.join(runtimes)}"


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
