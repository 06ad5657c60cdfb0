"""Users, projects and members."""

import sys

import click

from heyaira.cli.client import Client, segment
from heyaira.cli.options import project_option
from heyaira.cli.output import json_option, report

password_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from stdin, instead of generating one."
)


@click.group()
def user() -> None:
    """People who can log in. For the server's administrators."""


@user.command("add")
@click.argument("name")
@password_option
@json_option
def add_user(name: str, password_stdin: bool, as_json: bool) -> None:
    """Add a user, and print their password.

    \b
      heyaira user add reviewer && heyaira member add reviewer --role viewer
    """
    _send_password("users", name, password_stdin, as_json)


@user.command()
@click.argument("name")
@password_option
@json_option
def password(name: str, password_stdin: bool, as_json: bool) -> None:
    """Give a user a new password, and print it."""
    _send_password(f"users/{segment(name)}/password", name, password_stdin, as_json)


@user.command()
@click.argument("name")
@json_option
def disable(name: str, as_json: bool) -> None:
    """Refuse a user everywhere, and stop what they dispatched."""
    report(Client.configured().post(f"users/{segment(name)}/disable"), as_json, f"{name} is disabled.")


def _send_password(path: str, name: str, from_stdin: bool, as_json: bool) -> None:
    chosen = sys.stdin.readline().rstrip("\r\n") if from_stdin else None
    stored = Client.configured().post(path, {"name": name, "password": chosen})
    report(stored, as_json, stored["password"] or f"The password of {name} is set.")


@click.group()
def project() -> None:
    """Projects, each with its own tasks, members and nodes."""


@project.command("add")
@click.argument("name")
@json_option
def add_project(name: str, as_json: bool) -> None:
    """Add a project that you own. With several, name one by --project or HEYAIRA_PROJECT."""
    report(Client.configured().post("projects", {"name": name}), as_json, f"Project {name} is added.")


@click.group()
def member() -> None:
    """Who may do what in a project."""


@member.command("add")
@click.argument("user")
@click.option(
    "--role", type=click.Choice(["owner", "operator", "viewer"]), default="operator", show_default=True
)
@project_option
@json_option
def add_member(as_json: bool, **request: str) -> None:
    """Add a user to the project, or change their role."""
    members = Client.configured().post("members", dict(request))
    report(members, as_json, f"{request['user']} is {request['role']} in project {members['project']}.")


@member.command()
@click.argument("user")
@project_option
@json_option
def remove(user: str, project: str | None, as_json: bool) -> None:
    """Take a user out of the project, and stop what they dispatched in it."""
    members = Client.configured().delete(f"members/{segment(user)}", project=project)
    report(members, as_json, f"{user} is out of project {members['project']}.")


@member.command("list")
@project_option
@json_option
def list_members(project: str | None, as_json: bool) -> None:
    """List the project's members."""
    members = Client.configured().get("members", project=project)
    lines = [f"{m['role']:<9} {m['user']}{'' if m['active'] else ' (disabled)'}" for m in members["members"]]
    report(members, as_json, *lines)
