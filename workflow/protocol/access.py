"""Roles, and what crosses the wire about tokens, nodes and webhooks."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from workflow.protocol.requests import Id, InProject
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


class PublicKey(Schema):
    public_key: str
