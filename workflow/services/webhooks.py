import base64
import secrets
from contextlib import suppress

from workflow.actor import Actor
from workflow.models import Webhook
from workflow.outbound.guard import reachable, refusal_of
from workflow.outbound.subscribers import apprise_can_serve
from workflow.protocol import limits
from workflow.protocol.access import Role
from workflow.protocol.errors import BadInput
from workflow.protocol.webhooks import AddWebhook, NewWebhook, WebhookKind
from workflow.selectors.webhooks import owned_webhook
from workflow.services.locks import lock_name
from workflow.services.transactions import atomically


@atomically
def add_webhook(actor: Actor, given: AddWebhook) -> NewWebhook:
    project, url = actor.project(given.project, Role.OWNER), given.url.strip()
    kind = _kind_of(url)
    lock_name(f"webhooks:{project.pk}")
    if project.webhooks.count() >= limits.WEBHOOKS_PER_PROJECT:
        raise BadInput(f"Past the limit WEBHOOKS_PER_PROJECT ({limits.WEBHOOKS_PER_PROJECT}).", field="url")
    secret = (
        "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode() if kind is WebhookKind.SIGNED else ""
    )
    webhook = project.webhooks.create(kind=kind, url=url, secret=secret)
    return NewWebhook(id=webhook.pk, kind=kind, secret=secret)


@atomically
def remove_webhook(actor: Actor, webhook_id: int) -> None:
    # Locked before its deliveries are listed, so that an announcement under way adds none afterwards.
    for webhook in Webhook.objects.select_for_update().filter(pk=owned_webhook(actor, webhook_id).pk):
        webhook.delete()


def _kind_of(url: str) -> WebhookKind:
    from urllib3.util import parse_url

    if not url.lower().startswith(("http://", "https://")):
        if not apprise_can_serve(url):
            raise BadInput(
                "That is no http(s) URL, and no Apprise URL that this server can use.", field="url"
            )
        return WebhookKind.APPRISE
    try:
        host = (parse_url(url).host or "").strip("[]")
    except ValueError:
        host = ""
    if not host:
        raise BadInput("That URL is malformed.", field="url")
    # A courtesy for literal addresses. Names are checked where it counts: at each connection.
    with suppress(ValueError):
        if not reachable("127.0.0.1" if host == "localhost" else host):
            raise BadInput(refusal_of(host), code="private_address", field="url")
    return WebhookKind.SIGNED
