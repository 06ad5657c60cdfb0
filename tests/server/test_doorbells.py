"""Redis costs time at most, and never a caller's."""

import os
import signal

from redis import Redis

from tests.harness.waiting import until
from workflow.protocol.node import Enrolment, queue_of
from workflow.services.enrolment import enroll_node


def test_hung_redis_holds_up_no_call(committed_world, redis_server, caplog):
    world, redis = committed_world, Redis.from_url(redis_server.url, decode_responses=True)
    pid = redis.info("server")["process_id"]
    os.kill(pid, signal.SIGSTOP)
    try:
        world.dispatch()
        node = enroll_node(Enrolment(code=world.call("node_add", name="laptop").code), same_machine=True)
        world.accept()
        assert not [record for record in caplog.records if record.levelname == "WARNING"]  # No timeout.
    finally:
        os.kill(pid, signal.SIGCONT)
    until(lambda: redis.llen(queue_of(world.node.pk)) == 3, "two offers and an announcement")
    assert f"node-{node.node_id}" in redis.acl_users()
