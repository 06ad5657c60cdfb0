import queue
import threading
from uuid import uuid4

import redis
from celery import Celery
from kombu.transport import virtual

from bridge.daemon import doorbell
from tests.harness.waiting import until
from workflow.protocol import limits
from workflow.protocol.node import Bell, queue_of


def test_a_node_that_has_heard_nothing_for_a_while_never_stops_listening(redis_server, monkeypatch):
    node, attempt, naps, heard = uuid4(), uuid4(), [], queue.SimpleQueue()
    monkeypatch.setattr(limits, "HEARTBEAT_SECONDS", 1)
    monkeypatch.setattr(virtual.base, "sleep", naps.append)

    def hear(*bell):
        heard.put(bell)
        threading.Event().wait()  # `listen` never returns; this parks its thread.

    def reads():
        return server.info("commandstats").get("cmdstat_brpop", {"calls": 0})["calls"]

    with (
        redis.Redis.from_url(redis_server.url) as server,
        Celery(broker=redis_server.url, set_as_current=False) as app,
    ):
        before = reads()
        threading.Thread(
            target=doorbell.listen, args=(redis_server.url, node, hear, bool), daemon=True
        ).start()
        until(lambda: reads() > before + 1, "a read that finds nothing")
        app.send_task(Bell.OFFER.value, [str(attempt)], queue=queue_of(node))
        assert heard.get(timeout=60) == (Bell.OFFER, attempt)
    assert naps == []
