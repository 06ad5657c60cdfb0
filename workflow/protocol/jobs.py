"""Work that a node owes outside an attempt. A job is listed until its result is stored."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, JsonValue

from workflow.protocol.contract import Contract, ProfileSnapshot
from workflow.protocol.events import Failure
from workflow.protocol.schema import Schema
from workflow.protocol.text import Digest, Excerpt, Name, Sha


class Parent(Schema):
    task: int
    commit: Sha


class Pin(Schema):
    """Resolve the names in a dispatch to commits, and merge the parents' accepted commits into the base."""

    kind: Literal["pin"] = "pin"
    project: Name
    workspace: Name
    base: str | None
    """None for the workspace's HEAD."""
    parents: list[Parent]
    held_out: dict[str, list[str]]
    """The globs of the held-out files, by ref."""
    worker: ProfileSnapshot
    verifier: ProfileSnapshot | None
    handover: Name | None


class Pinned(Schema):
    kind: Literal["pinned"] = "pinned"
    base: Sha
    held_out: dict[str, Sha]
    policy: Digest


class Merge(Schema):
    kind: Literal["merge"] = "merge"
    contract: Contract
    handover: Name | None
    commit: Sha
    """The receipt's commit, whatever the result branch holds by now."""
    branch: str | None
    into: str | None
    """None for the branch that the workspace has checked out."""
    squash: bool
    pull_request: bool
    title: str
    message: str
    """The whole commit message, trailer included."""
    body: str
    """For a pull request: the criteria table, in Markdown."""


class Merged(Schema):
    kind: Literal["merged"] = "merged"
    into: Excerpt
    commit: Sha | None = None
    url: Excerpt | None = None
    """Of the pull request, if one was opened instead."""


class Announce(Schema):
    """The task came to rest: store its receipt in Git, push, back up, and run the node's hooks."""

    kind: Literal["announce"] = "announce"
    announcement: UUID
    project: Name
    workspace: Name
    phase: str
    candidate: Sha | None
    branch: str | None
    attempts: list[UUID]
    handover: Name | None = None
    receipt: dict[str, JsonValue] | None
    payload: dict[str, JsonValue]
    """What a webhook gets: `{"id", "type", "timestamp", "data": TASK}`."""


class Announced(Schema):
    kind: Literal["announced"] = "announced"


class Job(Schema):
    id: UUID
    task: int
    spec: Annotated[Pin | Merge | Announce, Field(discriminator="kind")]


class OwedJobs(Schema):
    jobs: list[Job]


class JobFailed(Schema):
    """A failed pin blocks its task, a failed merge is shown, a failed announcement is tried again later."""

    kind: Literal["failed"] = "failed"
    failure: Failure


class JobResult(Schema):
    result: Annotated[Pinned | Merged | Announced | JobFailed, Field(discriminator="kind")]
