from django.db import models

from workflow.models.rules import Clock, choices, immutable
from workflow.models.task import Task
from workflow.protocol.phases import Phase, Status


class HistoryEntry(models.Model):
    task = models.ForeignKey(Task, models.PROTECT, related_name="history", db_index=False)
    sequence = models.PositiveIntegerField()
    at = models.DateTimeField(db_default=Clock())
    kind = models.TextField()
    phase = models.TextField(choices=choices(Phase), null=True, blank=True)
    status = models.TextField(choices=choices(Status))
    at_rest = models.BooleanField()
    actor = models.TextField()
    attempt = models.ForeignKey(
        "Attempt", models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    detail = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "history entries"
        constraints = [models.UniqueConstraint(fields=["task", "sequence"], name="history_is_numbered")]
        triggers = immutable()
