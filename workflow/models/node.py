"""Nodes, and what they owe outside attempts."""

import uuid
from functools import cached_property

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q

from workflow.models.access import Project
from workflow.models.rules import Clock
from workflow.protocol.node import NodeReport


class Node(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.TextField()
    projects = models.ManyToManyField(Project, related_name="nodes")
    """Where its workspaces count. A node's policy cannot put it into any other project."""
    code_hash = models.TextField(null=True, blank=True, unique=True)
    code_expires_at = models.DateTimeField(null=True, blank=True)
    token_hash = models.TextField(null=True, blank=True, unique=True)
    report = models.JSONField(null=True, blank=True)
    report_digest = models.TextField(null=True, blank=True)
    last_seen_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            GinIndex(
                fields=["report"], opclasses=["jsonb_path_ops"], fastupdate=False, name="nodes_by_report"
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=Q(revoked_at=None), name="one_node_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def reported(self) -> NodeReport | None:
        return NodeReport.model_validate(self.report) if self.report else None


class AccountPause(models.Model):
    """An account that is out of quota takes no offers until its reset."""

    node = models.ForeignKey(Node, models.CASCADE, related_name="pauses", db_index=False)
    runtime = models.TextField()
    account = models.TextField()
    until = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["node", "runtime", "account"], name="one_pause_per_account")
        ]


class NodeJob(models.Model):
    """Exists for as long as it is owed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    node = models.ForeignKey(Node, models.PROTECT, related_name="jobs", db_index=False)
    task = models.ForeignKey("Task", models.PROTECT, related_name="node_jobs")
    kind = models.TextField()
    spec = models.JSONField()
    due_at = models.DateTimeField(db_default=Clock())
    tries = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["node", "due_at"], name="jobs_owed")]
