"""`login` and `logout`."""

import json
import os
import sys
from urllib.parse import urlsplit

import click

from bridge.home import write_privately
from heyaira.cli.client import LOOPBACK, Client, server_url
from heyaira.cli.options import project_option
from heyaira.cli.output import json_option, report, tell
from heyaira.home import Home
from workflow.protocol import limits
from workflow.protocol.errors import NotAuthenticated


@click.command()
@click.argument("url", envvar="HEYAIRA_URL")
@click.option(
    "--token", envvar="HEYAIRA_TOKEN", metavar="TOKEN", help="Default: asked for, or read from stdin."
)
@project_option
@json_option
def login(url: str, token: str | None, project: str | None, as_json: bool) -> None:
    """Check a token against the server at URL, and use that server from now on.

    \b
      heyaira login https://heyaira.example.com
      heyaira login https://heyaira.example.com < token.txt
    """
    client = Client(server_url(url), (token or _read_token()).removeprefix("\ufeff").strip())
    if not client.token:
        raise NotAuthenticated("No token was given. An owner makes one with `heyaira token create`.")
    overview = client.get("overview", project=project)
    write_privately(Home.current().create().login, json.dumps({"url": client.url, "token": client.token}))
    if client.url.startswith("http:") and urlsplit(client.url).hostname not in LOOPBACK:
        tell("This address is not HTTPS, so the token crosses the network unencrypted.")
    if server_url(os.environ.get("HEYAIRA_URL") or url) != client.url:
        tell("HEYAIRA_URL is set in this shell, and overrides the login until you unset it.")
    facts = {"url": client.url, "project": overview["project"], "role": overview["role"]}
    report(facts, as_json, "Logged in to {url} as {role} of project {project}.".format(**facts))


@click.command()
@json_option
def logout(as_json: bool) -> None:
    """Forget the login and use the embedded stack again. The token itself stays valid."""
    file = Home.current().login
    was_in = file.exists()
    file.unlink(missing_ok=True)
    report({"logged_out": was_in}, as_json, "Logged out." if was_in else "Not logged in.")


def _read_token() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Token", hide_input=True, err=True))
    return sys.stdin.readline(limits.TITLE_BYTES)
