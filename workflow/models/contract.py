"""What a dispatch froze, and the signed record that it was met."""

from functools import cached_property

from django.db import models

from workflow.models.rules import Clock, immutable
from workflow.models.task import Task
from workflow.protocol import contract


class Contract(models.Model):
    never_changes = True

    task = models.ForeignKey(Task, models.PROTECT, related_name="contracts", db_index=False)
    revision = models.PositiveIntegerField()
    digest = models.TextField()
    base = models.TextField()
    content = models.JSONField()
    created_at = models.DateTimeField(db_default=Clock())

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "revision"], name="one_contract_per_revision")]
        triggers = immutable()

    @cached_property
    def terms(self) -> contract.Contract:
        return contract.Contract.model_validate(self.content)


class Receipt(models.Model):
    task = models.OneToOneField(Task, models.PROTECT, related_name="+")
    attempt = models.OneToOneField("Attempt", models.PROTECT, related_name="+")
    digest = models.TextField()
    envelope = models.JSONField()
    created_at = models.DateTimeField(db_default=Clock())

    class Meta:
        triggers = immutable()
