"""Roles, and what crosses the wire about users, tokens, nodes and webhooks."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from workflow.protocol.requests import Cursor, Id, InProject, Rows
from workflow.protocol.schema import Input, Schema
from workflow.protocol.text import Glob, Line, Name


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    OWNER = "owner"

    @property
    def rank(self) -> int:
        return list(Role).index(self)


class WebhookKind(StrEnum):
    SIGNED = "signed"
    APPRISE = "apprise"


class Nothing(Input):
    pass


class CreateToken(Input):
    name: Line = "token"
    role: Role | None = None
    """The most that it may do. Defaults to operator, or to less if you are less."""
    project: Name | None = None
    """Confines it to one project."""
    days: Annotated[int, Field(ge=1, le=3650)] = 90


class NewToken(Schema):
    id: int
    token: str
    role: Role
    expires_at: datetime | None


class Link(Schema):
    url: str


class OnNode(InProject):
    name: Name


class EnrolmentCode(Schema):
    code: str
    expires_at: datetime


class OnToken(Input):
    token_id: Id


class TokenView(Schema):
    id: int
    name: str
    role: Role
    project: str | None
    expires_at: datetime | None


class Tokens(Schema):
    tokens: list[TokenView]


class Named(Input):
    name: Name


class SetPassword(Named):
    password: Line | None = None
    """Left out, one is generated and returned."""


class UserPassword(Schema):
    name: str
    password: str | None


class OnMember(InProject):
    user: Name


class SetMember(OnMember):
    role: Role = Role.OPERATOR


class MemberView(Schema):
    user: str
    role: Role
    active: bool


class Members(Schema):
    project: str
    members: list[MemberView]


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


class PublicKey(Schema):
    public_key: str
