"""What is announced when a task comes to rest, and to whom."""

import uuid

from django.db import models
from django.db.models import Q

from workflow.models.access import Project
from workflow.models.rules import Clock, choices, immutable
from workflow.models.task import Task
from workflow.protocol.webhooks import WebhookKind


class Announcement(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    task = models.ForeignKey(Task, models.PROTECT, related_name="announcements", db_index=False)
    sequence = models.PositiveIntegerField()
    """Of the history entry with which the task came to rest."""
    payload = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "sequence"], name="announced_once")]
        triggers = immutable()


class Webhook(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    kind = models.TextField(choices=choices(WebhookKind))
    url = models.TextField()
    secret = models.TextField()
    created_at = models.DateTimeField(db_default=Clock())


class Delivery(models.Model):
    announcement = models.ForeignKey(Announcement, models.PROTECT, related_name="deliveries")
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    due_at = models.DateTimeField(null=True, blank=True, db_default=Clock())
    """None once it is delivered or given up."""
    delivered_at = models.DateTimeField(null=True, blank=True)
    log = models.JSONField(default=list, blank=True)
    """One `{"at", "answer"}` for each try."""

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="deliveries_owed")]
