"""The node's own Celery queue. A message only says where to look, so losing one costs time and nothing else.

It is read with Celery's messaging layer rather than a Celery worker: each handler hands over and returns,
so there is nothing for a pool to do, and the node's Redis user may not send a worker's broadcasts.
"""

import logging
import time
from collections.abc import Callable
from typing import Any, NoReturn
from uuid import UUID

from bridge.link import pause_after
from workflow.protocol import limits
from workflow.protocol.node import Bell, queue_of

logger = logging.getLogger(__name__)


def listen(
    url: str, node: UUID, ring: Callable[[Bell, UUID], None], reach: Callable[[bool], None]
) -> NoReturn:
    """Calls `reach` whenever Redis comes into or goes out of reach."""
    from kombu import Connection, Queue

    def handle(body: Any, message: Any) -> None:
        ring(Bell(message.headers["task"]), UUID(body[0][0]))

    queue = Queue(queue_of(node), no_declare=True)
    options = {
        "ack_emulation": False,
        "polling_interval": limits.HEARTBEAT_SECONDS,  # How long one BRPOP blocks; a message ends it at once.
        "socket_connect_timeout": limits.HEARTBEAT_SECONDS,
        "socket_timeout": 2 * limits.HEARTBEAT_SECONDS,
    }
    failures = 0
    while True:
        try:
            with Connection(url, transport_options=options) as connection:
                connection.ensure_connection(max_retries=0)
                # Kombu would also sleep that long after each BRPOP that found nothing, deaf to every bell.
                connection.transport.polling_interval = None  # type: ignore[attr-defined]
                with connection.Consumer([queue], callbacks=[handle], no_ack=True, accept=["json"]):
                    if failures:
                        logger.info("Redis is in reach again.")
                    failures = 0
                    reach(True)
                    while True:
                        connection.drain_events()
        except Exception as error:
            if not failures:
                logger.warning("Redis is out of reach, so work is asked for over HTTP instead: %s", error)
                reach(False)
        failures += 1
        time.sleep(pause_after(failures, longest=limits.HEARTBEAT_SECONDS))
