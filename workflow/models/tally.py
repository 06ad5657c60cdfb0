import pgtrigger
from django.db import models

from workflow.models.access import Project
from workflow.models.rules import choices
from workflow.protocol.phases import Phase, Status

_TALLY = """
    INSERT INTO workflow_tasktally AS tally (project_id, status, phase, writer, tasks)
    SELECT project_id, status, coalesce(phase, ''), pg_backend_pid(), tasks
    FROM (VALUES (OLD.project_id, OLD.status, OLD.phase, -1), (NEW.project_id, NEW.status, NEW.phase, 1))
        AS change (project_id, status, phase, tasks)
    WHERE status IS NOT NULL
    ON CONFLICT (project_id, status, phase, writer) DO UPDATE SET tasks = tally.tasks + excluded.tasks;
    RETURN NULL;
"""
TALLYING = [
    pgtrigger.Trigger(
        name="tallied",
        when=pgtrigger.After,
        operation=pgtrigger.Insert | pgtrigger.Delete,
        func=_TALLY,
    ),
    pgtrigger.Trigger(
        name="tallied_anew",
        when=pgtrigger.After,
        operation=pgtrigger.Update,
        condition=pgtrigger.Condition(
            "((OLD.project_id, OLD.status, OLD.phase) IS DISTINCT FROM "
            "(NEW.project_id, NEW.status, NEW.phase))"
        ),
        func=_TALLY,
    ),
]
"""The triggers of `Task` that keep its tallies."""


class TaskTally(models.Model):
    """A project's tasks in a status or phase are the sum of a few of these, which the tasks' triggers keep.

    Each database connection has rows of its own, so that no transaction waits for another's count.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="tallies", db_index=False)
    status = models.TextField(choices=choices(Status))
    phase = models.TextField(choices=choices(Phase), blank=True)
    """Empty for plain tasks."""
    writer = models.IntegerField()
    """The connection's process id, or 0 for what housekeeping has gathered."""
    tasks = models.BigIntegerField()

    class Meta:
        verbose_name_plural = "task tallies"
        constraints = [
            models.UniqueConstraint(
                fields=["project", "status", "phase", "writer"], name="one_tally_per_writer"
            )
        ]
