"""Subscribers to a project's announcements. REST only, for owners."""

from workflow.actor import Actor
from workflow.operations.registry import operation
from workflow.protocol.node import Acknowledged
from workflow.protocol.requests import InProject
from workflow.protocol.webhooks import (
    AddWebhook,
    DeliveryPage,
    NewWebhook,
    OnWebhook,
    ReadDeliveries,
    Webhooks,
)
from workflow.selectors.webhooks import delivery_page, webhooks_of
from workflow.services.webhooks import add_webhook, remove_webhook


@operation("POST", "webhooks", tool=False, status=201)
def webhook_add(actor: Actor, given: AddWebhook) -> NewWebhook:
    """Announce to this URL each time a task of the project comes to rest."""
    return add_webhook(actor, given)


@operation("GET", "webhooks", tool=False)
def webhook_list(actor: Actor, given: InProject) -> Webhooks:
    """The project's webhooks and notification targets."""
    return webhooks_of(actor, given.project)


@operation("DELETE", "webhooks/{webhook_id}", tool=False, destructive=True)
def webhook_remove(actor: Actor, given: OnWebhook) -> Acknowledged:
    """Stop announcing to it, and drop its delivery log."""
    remove_webhook(actor, given.webhook_id)
    return Acknowledged()


@operation("GET", "webhooks/{webhook_id}/deliveries", tool=False)
def webhook_deliveries(actor: Actor, given: ReadDeliveries) -> DeliveryPage:
    """Its deliveries, newest first, each with the answer to every try."""
    return delivery_page(actor, given)
