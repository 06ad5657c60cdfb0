"""What crosses the wire about webhooks and their deliveries."""

from datetime import datetime
from enum import StrEnum
from typing import Literal
from uuid import UUID

from workflow.protocol.requests import Cursor, Id, InProject, Rows
from workflow.protocol.schema import Input, Schema
from workflow.protocol.text import Glob


class WebhookKind(StrEnum):
    SIGNED = "signed"
    APPRISE = "apprise"


class AddWebhook(InProject):
    url: Glob
    """An http(s) URL gets signed webhooks; any other scheme is an Apprise notification URL."""


class OnWebhook(Input):
    webhook_id: Id


class NewWebhook(Schema):
    id: int
    kind: WebhookKind
    secret: str
    """Verifies the Standard Webhooks signature. It is shown once."""


class WebhookView(Schema):
    id: int
    kind: WebhookKind
    target: str
    """Scheme and host only: the rest of such a URL is often its secret."""


class Webhooks(Schema):
    webhooks: list[WebhookView]


class ReadDeliveries(OnWebhook):
    cursor: Cursor | None = None
    limit: Rows = 50


class DeliveryTry(Schema):
    at: datetime
    answer: str


class DeliveryView(Schema):
    id: int
    announcement: UUID
    task: int
    type: str
    state: Literal["pending", "delivered", "given_up"]
    log: list[DeliveryTry]


class DeliveryPage(Schema):
    deliveries: list[DeliveryView]
    next: int | None
