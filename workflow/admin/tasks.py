"""Tasks and their records."""

from typing import Any

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from workflow import models
from workflow.admin.window import Window, window
from workflow.protocol import limits
from workflow.protocol.requests import CancelTask, RetryTask
from workflow.selectors.search import newest
from workflow.services.cancel import cancel_task
from workflow.services.retry import retry_task


class _OfTask(Window):
    """Searched through the tasks' own index. The one search field is the way to the task."""

    search_hint = "A task's number, or words of its title or goal."

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        search = f"#{term}" if term.isdecimal() else term
        found = [task.pk for task in newest(models.Task.objects.only("pk"), limits.ADMIN_ROWS, search)]
        return queryset.filter(**{f"{self.search_fields[0]}__in": found}), False


class _Tasks(_OfTask):
    actions = ("retry", "cancel")

    @admin.action(description="Retry")
    def retry(self, request: HttpRequest, tasks: QuerySet[models.Task]) -> None:
        self.perform(request, tasks, lambda actor, task: retry_task(actor, RetryTask(task_id=task.pk)))

    @admin.action(description="Cancel for good")
    def cancel(self, request: HttpRequest, tasks: QuerySet[models.Task]) -> None:
        self.perform(request, tasks, lambda actor, task: cancel_task(actor, CancelTask(task_id=task.pk)))


WINDOWS: dict[type[Model], type[Window]] = {
    models.Task: window(
        "id title project status phase blocker_reason last_event_at",
        "pk",
        "handover",
        _Tasks,
        list_filter=("status", "phase"),
        list_select_related=("project",),
    ),
    models.Attempt: window(
        "id task_id purpose number outcome completed_at",
        "task",
        "claim_key",
        _OfTask,
        ordering=("-task_id", "-fence"),
    ),
    models.AttemptEvent: window("id task_id sequence kind stream at", "attempt__task", base=_OfTask),
    models.DiffFile: window("id attempt_id against path status guarded", "attempt__task", base=_OfTask),
    models.Contract: window("id task_id revision digest created_at", "task", base=_OfTask),
    models.Receipt: window("id task_id digest created_at", "task", base=_OfTask),
    models.HistoryEntry: window("id task_id sequence kind phase actor at", "task", base=_OfTask),
    models.TaskWords: window("task_id", "task", base=_OfTask),
    models.NodeJob: window("id task_id kind due_at tries", "task", "spec", _OfTask),
    models.Announcement: window(
        "id task_id sequence", "task", base=_OfTask, ordering=("-task_id", "-sequence")
    ),
    models.Delivery: window("id webhook_id due_at delivered_at", "announcement__task", base=_OfTask),
    models.TaskTally: window("id project status phase writer tasks", "project__name"),
    models.Plan: window("id title project created_at", "title"),
    models.Profile: window("name version project created_at", "name"),
}
