"""Projects, and who may do what in them."""

from django.contrib.auth.models import User
from django.db import models

from workflow.models.rules import Clock, choices
from workflow.protocol.access import Role


class Project(models.Model):
    name = models.TextField(unique=True)

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.TextField(choices=choices(Role))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_role_per_project")]


class ApiToken(models.Model):
    """Only the secret's hash is stored. It never allows more than its user's own role does."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.TextField()
    secret_hash = models.TextField(unique=True)
    role = models.TextField(choices=choices(Role))
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)


class LoginLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    secret_hash = models.TextField(unique=True)
    expires_at = models.DateTimeField()


class IdempotencyKey(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()
    request_digest = models.TextField()
    created_id = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(db_default=Clock())

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_use_per_key")]
