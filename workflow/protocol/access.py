"""Roles, and what crosses the wire about users, tokens and nodes."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from workflow.protocol.requests import Id, InProject
from workflow.protocol.schema import Input, Schema
from workflow.protocol.text import Line, Name


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    OWNER = "owner"

    @property
    def rank(self) -> int:
        return list(Role).index(self)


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


class PublicKey(Schema):
    public_key: str
