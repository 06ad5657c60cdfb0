"""`/metrics`, for Prometheus. Every figure comes from Postgres, so any web process gives the same answer."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_GET

from workflow.selectors import backlog


@require_GET
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.HEYAIRA_METRICS_TOKEN
    if not token or not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        refusal = "Send the server's HEYAIRA_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(refusal, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    return _exposition()


def _exposition() -> HttpResponse:
    from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, label: str, values: Mapping[Any, float]) -> None:
        family = Gauge(f"heyaira_{name}", meaning, [label], registry=registry)
        for key, value in values.items():
            family.labels(key).set(value)

    queues = backlog.queues()
    gauge("tasks", "Workflow tasks in each phase.", "phase", backlog.tasks_by_phase())
    gauge("nodes", "Enrolled nodes.", "state", backlog.nodes_by_state())
    gauge("queue_length", "What is owed or held.", "queue", {name: q.length for name, q in queues.items()})
    ages = {name: queue.oldest.total_seconds() for name, queue in queues.items()}
    gauge("queue_oldest_seconds", "The age of each queue's oldest entry.", "queue", ages)
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)
