"""The Celery app. Its messages are doorbells: no results, no acknowledgements, no waiting for Redis."""

import os
from typing import Any

from celery import Celery, bootsteps
from django.conf import settings

from workflow.doorbells import SERVER_QUEUE

# Celery lets these variables outrank any configuration, and they would be the user's own project's.
for _name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[_name]


class HangUp(bootsteps.StartStopStep):
    """Kombu closes a channel only when its BRPOP has returned, which would hold up each stop for seconds."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def shutdown(self, consumer: Any) -> None:
        if consumer.task_consumer and (channel := consumer.task_consumer.channel)._in_poll:
            channel._in_poll.disconnect()
            channel._in_poll = None


app = Celery("heyaira", fixups=[])
app.steps["consumer"].add(HangUp)
app.set_default()
app.add_defaults(
    lambda: {
        "broker_url": settings.HEYAIRA_REDIS_URL,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "broker_transport_options": {
            "ack_emulation": False,
            "polling_interval": 10,
            "socket_connect_timeout": 2,
            "socket_timeout": 15,
            "max_retries": 0,
        },
        "task_publish_retry_policy": {"max_retries": 1, "interval_start": 0, "interval_step": 0},
        "task_default_queue": SERVER_QUEUE,
        "task_ignore_result": True,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
        "worker_prefetch_multiplier": 0,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
    }
)
