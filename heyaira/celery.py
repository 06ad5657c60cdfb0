"""The Celery app. Its messages are doorbells: no results, no acknowledgements, no waiting for Redis."""

import os

from celery import Celery
from django.conf import settings

from workflow.doorbells import SERVER_QUEUE

# Celery lets these variables outrank any configuration, and they would be the user's own project's.
for _name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[_name]

app = Celery("heyaira", fixups=[])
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
