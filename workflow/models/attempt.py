"""Attempts, and what their node reported of them."""

import uuid
from functools import cached_property

import pgtrigger
from django.db import models
from django.db.models import Q

from workflow.models.contract import Contract
from workflow.models.direct import Link
from workflow.models.node import Node
from workflow.models.rules import Clock, choices, refuse
from workflow.models.task import Task
from workflow.protocol.events import Ended, RunFacts, SandboxKind
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Outcome, Reason

LIVE = Q(outcome=None)
OFFERED = LIVE & Q(claimed_at=None)
LEASED = LIVE & Q(claimed_at__isnull=False, ended_at=None)
TO_SETTLE = LIVE & Q(ended_at__isnull=False)


class Attempt(models.Model):
    """Offered, then leased, then ended by its last event, then published with an outcome, once."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    task = models.ForeignKey(Task, models.PROTECT, related_name="attempts", db_index=False)
    contract = Link(Contract, models.PROTECT, related_name="attempts", db_index=False)
    node = models.ForeignKey(Node, models.PROTECT, related_name="attempts", db_index=False)
    purpose = models.TextField(choices=choices(Purpose))
    number = models.PositiveIntegerField()
    fence = models.PositiveIntegerField()
    runtime = models.TextField(null=True, blank=True)
    account = models.TextField(null=True, blank=True)
    judges = Link("self", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    """For a verify attempt, the work attempt whose commit it is given."""
    automatic_retries = models.PositiveIntegerField(default=0)
    """How many came in a row, this one included."""

    due_at = models.DateTimeField(db_default=Clock())
    claim_key = models.UUIDField(null=True, blank=True, unique=True)
    claimed_at = models.DateTimeField(null=True, blank=True)
    lease_expires_at = models.DateTimeField(null=True, blank=True)
    deadline_at = models.DateTimeField(null=True, blank=True)
    sequence = models.PositiveIntegerField(default=0)

    sandbox = models.TextField(choices=choices(SandboxKind), null=True, blank=True)
    session_id = models.TextField(null=True, blank=True)
    agent_exited_at = models.DateTimeField(null=True, blank=True)
    run = models.JSONField(null=True, blank=True)
    commit = models.TextField(null=True, blank=True)
    summary = models.TextField(blank=True)
    diff_sizes = models.JSONField(default=dict, blank=True)
    """By what the diff is against: the numbers of files stored and left out."""
    ended_at = models.DateTimeField(null=True, blank=True)
    ending = models.JSONField(null=True, blank=True)
    settlement_tries = models.PositiveIntegerField(default=0)

    outcome = models.TextField(choices=choices(Outcome, Reason), null=True, blank=True)
    detail = models.TextField(blank=True)
    counts = models.BooleanField(default=False)
    """Whether it spent one of the contract's work attempts."""
    quota_rescued = models.BooleanField(default=False)
    completed_at = models.DateTimeField(null=True, blank=True)
    excerpts_kept = models.BooleanField(default=True)

    class Meta:
        indexes = [
            models.Index(fields=["node", "due_at"], condition=LIVE, name="attempts_live"),
            models.Index(fields=["completed_at"], condition=Q(excerpts_kept=True), name="attempts_to_prune"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["task"], condition=LIVE, name="one_live_attempt"),
            models.UniqueConstraint(fields=["task", "fence"], name="fences_grow"),
            models.CheckConstraint(
                name="outcome_has_a_time",
                condition=Q(outcome=None, completed_at=None)
                | Q(outcome__isnull=False, completed_at__isnull=False),
            ),
            models.CheckConstraint(
                name="candidate_has_a_commit",
                condition=~Q(outcome=Outcome.CANDIDATE.value) | Q(commit__isnull=False),
            ),
        ]
        triggers = [
            pgtrigger.Protect(name="kept", operation=pgtrigger.Delete),
            refuse(
                "published_once",
                pgtrigger.Update,
                "OLD.outcome IS NOT NULL AND (OLD.outcome, OLD.detail, OLD.counts, OLD.completed_at) "
                "IS DISTINCT FROM (NEW.outcome, NEW.detail, NEW.counts, NEW.completed_at)",
            ),
            refuse(
                "facts_stay",
                pgtrigger.Update,
                "(OLD.commit IS NOT NULL AND OLD.commit IS DISTINCT FROM NEW.commit) OR "
                "(OLD.ending IS NOT NULL AND OLD.ending IS DISTINCT FROM NEW.ending) OR "
                "(OLD.contract_id, OLD.judges_id) IS DISTINCT FROM (NEW.contract_id, NEW.judges_id)",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.purpose} attempt {self.number}"

    @property
    def leased(self) -> bool:
        return self.outcome is None and self.claimed_at is not None and self.ended_at is None

    @property
    def run_facts(self) -> RunFacts | None:
        return RunFacts.model_validate(self.run) if self.run else None

    @cached_property
    def ended(self) -> Ended:
        return Ended.model_validate(self.ending or {})


class AttemptEvent(models.Model):
    """One event as it arrived. The digest tells a replay from a contradiction."""

    attempt = models.ForeignKey(Attempt, models.PROTECT, related_name="events", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="+", db_index=False)
    sequence = models.PositiveIntegerField()
    at = models.DateTimeField(db_default=Clock())
    kind = models.TextField()
    digest = models.TextField()
    late = models.BooleanField()
    stream = models.TextField(blank=True)
    text = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "sequence"], name="events_are_numbered")]
        indexes = [models.Index(fields=["task", "id"], condition=Q(kind="log"), name="log_of_task")]


class DiffFile(models.Model):
    attempt = models.ForeignKey(Attempt, models.PROTECT, related_name="diff_files", db_index=False)
    against = models.TextField()
    position = models.PositiveIntegerField()
    path = models.TextField()
    old_path = models.TextField(null=True, blank=True)
    status = models.TextField()
    added = models.PositiveIntegerField()
    removed = models.PositiveIntegerField()
    guarded = models.BooleanField()
    patch = models.TextField(blank=True)
    cut = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["attempt", "against", "position"], name="diff_is_numbered")
        ]
