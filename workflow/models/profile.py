from functools import cached_property

from django.contrib.auth.models import User
from django.db import models

from workflow.models.access import Project
from workflow.models.rules import Clock, immutable
from workflow.protocol.contract import ProfileSnapshot


class Profile(models.Model):
    """One version of a profile. Saving makes the next."""

    never_changes = True

    project = models.ForeignKey(Project, models.PROTECT, related_name="profiles", db_index=False)
    name = models.TextField()
    version = models.PositiveIntegerField()
    content = models.JSONField()
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(db_default=Clock())

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "version"], name="one_profile_per_version")
        ]
        triggers = immutable()

    def __str__(self) -> str:
        return f"{self.name} v{self.version}"

    @cached_property
    def snapshot(self) -> ProfileSnapshot:
        return ProfileSnapshot(name=self.name, version=self.version, **self.content)
