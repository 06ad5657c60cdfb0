import click

from heyaira.cli.client import Client
from heyaira.cli.options import project_option
from heyaira.cli.output import json_option, report

id_argument = click.argument("webhook_id", metavar="ID", type=click.IntRange(min=1))


@click.group()
def webhook() -> None:
    """Announce each task that comes to rest."""


@webhook.command()
@click.argument("url")
@project_option
@json_option
def add(as_json: bool, **request: object) -> None:
    """Add a signed webhook and print its secret, or add an Apprise notification.

    \b
      heyaira webhook add https://ci.example.com/heyaira
      heyaira webhook add slack://TOKEN_A/TOKEN_B/TOKEN_C
    """
    added = Client.configured().post("webhooks", request)
    report(added, as_json, added["secret"] or f"Notification {added['id']} is added.")


@webhook.command("list")
@project_option
@json_option
def list_(project: str | None, as_json: bool) -> None:
    """List the project's webhooks."""
    listed = Client.configured().get("webhooks", project=project)
    lines = [f"{hook['id']:>4}  {hook['kind']:<8} {hook['target']}" for hook in listed["webhooks"]]
    report(listed, as_json, *lines or ["No webhooks yet. Add one with `heyaira webhook add URL`."])


@webhook.command()
@id_argument
@json_option
def remove(webhook_id: int, as_json: bool) -> None:
    """Stop announcing to it."""
    report(Client.configured().delete(f"webhooks/{webhook_id}"), as_json, f"Webhook {webhook_id} is removed.")


@webhook.command()
@id_argument
@json_option
def deliveries(webhook_id: int, as_json: bool) -> None:
    """List its latest deliveries, with the answer to each try."""
    page = Client.configured().get(f"webhooks/{webhook_id}/deliveries")
    lines = [
        f"task {row['task']}  {row['type']}  {row['state']}  {', '.join(t['answer'] for t in row['log'])}"
        for row in page["deliveries"]
    ]
    report(page, as_json, *lines or ["Nothing was announced to it yet."])
