from urllib.parse import urlsplit

from workflow.actor import Actor
from workflow.models import Delivery, Webhook
from workflow.protocol.access import Role
from workflow.protocol.errors import NotFound
from workflow.protocol.webhooks import (
    DeliveryPage,
    DeliveryView,
    ReadDeliveries,
    WebhookKind,
    Webhooks,
    WebhookView,
)


def owned_webhook(actor: Actor, webhook_id: int) -> Webhook:
    webhook = Webhook.objects.filter(pk=webhook_id, project__in=actor.roles).first()
    if webhook is None:
        raise NotFound(f"There is no webhook {webhook_id}.", field="webhook_id")
    actor.require(webhook.project_id, Role.OWNER)
    return webhook


def webhooks_of(actor: Actor, project: str | None) -> Webhooks:
    webhooks = actor.project(project, Role.OWNER).webhooks.order_by("pk")
    return Webhooks(webhooks=[WebhookView(id=w.pk, kind=w.kind, target=target_of(w)) for w in webhooks])


def target_of(webhook: Webhook) -> str:
    """Safe to show. In an Apprise URL even the host's place may hold a token."""
    if webhook.kind == WebhookKind.APPRISE:
        return f"{webhook.url.partition('://')[0]}://…"
    parts = urlsplit(webhook.url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/…"


def delivery_page(actor: Actor, given: ReadDeliveries) -> DeliveryPage:
    deliveries = (
        owned_webhook(actor, given.webhook_id).deliveries.select_related("announcement").order_by("-pk")
    )
    rows = list((deliveries.filter(pk__lt=given.cursor) if given.cursor else deliveries)[: given.limit + 1])
    shown = rows[: given.limit]
    return DeliveryPage(
        deliveries=[_view(row) for row in shown], next=shown[-1].pk if rows != shown else None
    )


def _view(delivery: Delivery) -> DeliveryView:
    return DeliveryView(
        id=delivery.pk,
        announcement=delivery.announcement_id,
        task=delivery.announcement.task_id,
        type=delivery.announcement.payload["type"],
        state="delivered" if delivery.delivered_at else "pending" if delivery.due_at else "given_up",
        log=delivery.log,
    )
