"""Tasks, and the plans that create several at once."""

from functools import reduce
from operator import or_

import pgtrigger
from django.contrib.auth.models import User
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q

from workflow.models.access import Project
from workflow.models.direct import Link
from workflow.models.node import Node
from workflow.models.profile import Profile
from workflow.models.rules import Clock, choices, refuse
from workflow.models.tally import TALLYING
from workflow.protocol.phases import FINAL, Phase, Status
from workflow.protocol.reasons import Reason
from workflow.protocol.requests import TaskTerms

_RESTING = FINAL | {Phase.BLOCKED, Phase.CHANGES_REQUESTED}
GROUP = models.Func(
    template="""(CASE
        WHEN phase = 'cancelled' THEN 'finished'
        WHEN status = 'blocked' OR phase = 'changes_requested' OR merge ->> 'state' = 'failed'
            THEN 'needs_you'
        WHEN status = 'todo' OR phase = 'queued' THEN 'queued'
        WHEN status = 'done' THEN 'finished'
        ELSE 'running' END)""",
    output_field=models.TextField(),
)
"""A task's `Group`. It is indexed as an expression, so no writer has to keep it up."""


class Plan(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="plans")
    title = models.TextField(blank=True)
    created_at = models.DateTimeField(db_default=Clock())


class Task(models.Model):
    """Holds all that a list row shows, so that a page of rows is one query whatever the history."""

    project = Link(Project, models.PROTECT, related_name="tasks", db_index=False)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(db_default=Clock())
    version = models.PositiveIntegerField(default=1)
    """Counts operators' changes. A task's own progress leaves it alone."""
    title = models.TextField()
    labels = models.JSONField(default=list, blank=True)
    goal = models.TextField()
    terms = models.JSONField()
    """A plain task keeps them too, for the revision that gives it criteria."""
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, blank=True, related_name="tasks")
    plan_name = models.TextField(blank=True)
    parents = models.ManyToManyField("self", symmetrical=False, blank=True, related_name="dependents")

    status = models.TextField(choices=choices(Status), default=Status.TODO)
    phase = models.TextField(choices=choices(Phase), null=True, blank=True)
    blocker_reason = models.TextField(choices=choices(Reason), null=True, blank=True)
    blocker_detail = models.TextField(blank=True)
    blocker_next_step = models.TextField(blank=True)
    review_summary = models.TextField(null=True, blank=True)
    branch = models.TextField(null=True, blank=True)
    merge = models.JSONField(null=True, blank=True)
    notes = models.JSONField(default=list, blank=True)
    """What operators told the worker when they retried."""
    history_length = models.PositiveIntegerField(default=0)
    last_event_at = models.DateTimeField(db_default=Clock())

    dispatched_by = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    node = Link(Node, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    workspace = models.TextField(null=True, blank=True)
    base = models.TextField(null=True, blank=True)
    """As the dispatch named it."""
    pinned_base = models.TextField(null=True, blank=True)
    """The last contract's base, parents merged in. Revisions keep it unless they change its sources."""
    handover = models.TextField(null=True, blank=True)
    worker = Link(Profile, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    verifier = Link(Profile, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    contract = Link("Contract", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    """The revision in force; none while the task waits for one."""
    active_attempt = Link("Attempt", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    candidate = Link("Attempt", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    """The work attempt whose commit was last put up for verification."""
    receipt = Link("Receipt", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    class Meta:
        indexes = [
            models.Index(fields=["project", "-id"], name="tasks_newest"),
            models.Index(fields=["project", "status", "-id"], name="tasks_by_status"),
            models.Index(fields=["project", "phase", "-id"], name="tasks_by_phase"),
            models.Index(fields=["project", "workspace", "-id"], name="tasks_by_workspace"),
            models.Index("project", GROUP, "last_event_at", "id", name="tasks_by_group"),
            models.Index(
                fields=["id"], condition=Q(phase=Phase.READY.value, node__isnull=False), name="tasks_waiting"
            ),
            GinIndex(fields=["labels"], opclasses=["jsonb_path_ops"], name="tasks_by_label"),
        ]
        constraints = [
            models.CheckConstraint(
                name="status_follows_phase",
                condition=Q(phase=None, status__in=[status.value for status in Status])
                | reduce(or_, [Q(phase=phase.value, status=phase.status.value) for phase in Phase]),
            ),
            models.CheckConstraint(
                name="criteria_make_a_phase",
                condition=Q(phase=None, terms__criteria=[])
                | (Q(phase__isnull=False) & ~Q(terms__criteria=[])),
            ),
            models.CheckConstraint(
                name="done_has_a_receipt",
                condition=Q(phase=Phase.DONE.value, receipt__isnull=False)
                | (~Q(phase=Phase.DONE.value) & Q(receipt=None)),
            ),
            models.CheckConstraint(
                name="blocked_has_a_reason",
                condition=Q(phase=Phase.BLOCKED.value, blocker_reason__isnull=False)
                | (~Q(phase=Phase.BLOCKED.value) & Q(blocker_reason=None)),
            ),
        ]
        triggers = [
            refuse(
                "final_is_final",
                pgtrigger.Update,
                "OLD.phase IN ('done', 'cancelled') AND "
                "(OLD.phase, OLD.receipt_id, OLD.contract_id, OLD.candidate_id, OLD.goal, OLD.terms) "
                "IS DISTINCT FROM "
                "(NEW.phase, NEW.receipt_id, NEW.contract_id, NEW.candidate_id, NEW.goal, NEW.terms)",
            ),
            refuse("never_plain_again", pgtrigger.Update, "OLD.phase IS NOT NULL AND NEW.phase IS NULL"),
            pgtrigger.Trigger(
                name="receipt_is_its_own",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert | pgtrigger.Update,
                condition=pgtrigger.Condition("NEW.receipt_id IS NOT NULL"),
                func="""
                    IF NEW.id IS DISTINCT FROM
                        (SELECT task_id FROM workflow_receipt WHERE id = NEW.receipt_id)
                    THEN RAISE EXCEPTION 'The receipt is not that of task %', NEW.id; END IF;
                    RETURN NEW;
                """,
            ),
            *TALLYING,
        ]

    def __str__(self) -> str:
        return f"#{self.pk} {self.title}"

    @property
    def asked(self) -> TaskTerms:
        return TaskTerms.model_validate(self.terms)

    @property
    def waiting(self) -> bool:
        """Dispatched, but with no contract yet."""
        return self.phase == Phase.READY and self.node_id is not None

    @property
    def at_rest(self) -> bool:
        return (
            self.phase is None or self.phase in _RESTING or (self.phase == Phase.READY and not self.waiting)
        )
