import click

from heyaira.cli.client import Client
from heyaira.cli.options import project_option
from heyaira.cli.output import json_option, report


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
    report(created, as_json, created["token"])


@token.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List your tokens."""
    listed = Client.configured().get("tokens")
    lines = [
        f"{t['id']:>4}  {t['role']:<9} {(t['expires_at'] or 'no expiry')[:10]:<11} {t['name']}"
        for t in listed["tokens"]
    ]
    report(listed, as_json, *lines)


@token.command()
@click.argument("token_id", metavar="ID", type=click.IntRange(min=1))
@json_option
def revoke(token_id: int, as_json: bool) -> None:
    """Refuse one of your tokens from now on."""
    report(Client.configured().delete(f"tokens/{token_id}"), as_json, f"Token {token_id} is revoked.")
