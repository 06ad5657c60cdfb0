"""Each receiver has threads of its own, so a slow one holds up neither a settlement nor another receiver."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from workflow.protocol import limits

logger = logging.getLogger(__name__)


class Couriers:
    def __init__(self, deliver: Callable[[int], None]) -> None:
        self._deliver = deliver
        self._guard = threading.Lock()
        self._lanes: dict[int, tuple[ThreadPoolExecutor, set[int]]] = {}
        """By webhook, with the deliveries in hand. A lane lasts while it has any."""

    def hand(self, webhook: int, delivery: int) -> None:
        with self._guard:
            if webhook not in self._lanes:
                self._lanes[webhook] = ThreadPoolExecutor(limits.DELIVERIES_AT_ONCE, "courier"), set()
            threads, in_hand = self._lanes[webhook]
            if delivery not in in_hand:
                in_hand.add(delivery)
                threads.submit(self._carry, webhook, delivery)

    def _carry(self, webhook: int, delivery: int) -> None:
        try:
            self._deliver(delivery)
        except Exception:
            logger.exception("Delivery %s failed, and stays owed", delivery)
        with self._guard:
            threads, in_hand = self._lanes[webhook]
            in_hand.remove(delivery)
            if not in_hand:
                del self._lanes[webhook]
                threads.shutdown(wait=False)
