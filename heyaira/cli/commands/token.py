import click

from heyaira.cli.client import Client
from heyaira.cli.options import project_option
from heyaira.cli.output import json_option, print_json, say


@click.group()
def token() -> None:
    """API tokens, for REST, MCP and `heyaira login`."""


@token.command()
@click.option("--name", metavar="TEXT", help="What the token is for.")
@click.option("--role", type=click.Choice(["owner", "operator", "viewer"]), help="At most your own.")
@click.option("--days", type=int, metavar="N", help="How long it lasts.")
@project_option
@json_option
def create(as_json: bool, **request: object) -> None:
    """Print a new token, and nothing else. It cannot be shown again.

    \b
      export HEYAIRA_TOKEN=$(heyaira token create --name ci --role operator --days 30)
    """
    created = Client.configured().post("tokens", request)
    if as_json:
        print_json(created)
    else:
        say(created["token"])
