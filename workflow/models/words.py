from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models

from workflow.models.task import Task


class TaskWords(models.Model):
    """The search index, kept apart so that a task's many updates do not rewrite it."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="words")
    vector = SearchVectorField()

    class Meta:
        verbose_name_plural = "task words"
        indexes = [GinIndex(fields=["vector"], name="tasks_by_word")]
