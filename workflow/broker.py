"""Each node's Redis user, which can read that node's queue and nothing else."""

import logging
from functools import cache
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.utils.crypto import salted_hmac
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from workflow.models import Node
from workflow.protocol.node import queue_of

logger = logging.getLogger(__name__)

_COMMANDS = ["+brpop", "+llen", "+exists", "+ping", "+select", "+multi", "+exec", "+client|setinfo"]
_UNREAD_BELLS = 100


def url_for(node_id: UUID, same_machine: bool) -> str | None:
    """None where the node has no way to Redis, and will long-poll instead."""
    base = settings.HEYAIRA_REDIS_URL if same_machine else settings.HEYAIRA_NODE_REDIS_URL
    if not base:
        return None
    parts = urlsplit(base)
    address = parts.netloc.rpartition("@")[2]
    return str(parts._replace(netloc=f"{_user(node_id)}:{_password(node_id)}@{address}").geturl())


def sync_node_users() -> None:
    """Redis forgets users when it restarts, so their passwords are derived, never stored."""
    nodes = Node.objects.exclude(token_hash=None, revoked_at=None).values_list("pk", "revoked_at")
    try:
        redis = _redis(settings.HEYAIRA_REDIS_URL)
        present = set(redis.acl_users())
        for node_id, revoked_at in nodes:
            if revoked_at and _user(node_id) in present:
                redis.acl_deluser(_user(node_id))
                redis.delete(queue_of(node_id))
            elif not revoked_at and _user(node_id) not in present:
                rules = ["reset", "on", f">{_password(node_id)}", f"~{queue_of(node_id)}*", *_COMMANDS]
                redis.execute_command("ACL SETUSER", _user(node_id), *rules)  # type: ignore[no-untyped-call]
    except RedisError as error:
        logger.warning("Could not set up the nodes' Redis users; they long-poll meanwhile: %s", error)


def trim_queues() -> None:
    """A node that long-polls never reads its bells."""
    redis = _redis(settings.HEYAIRA_REDIS_URL)
    for node_id in Node.objects.filter(revoked_at=None).values_list("pk", flat=True):
        redis.ltrim(queue_of(node_id), 0, _UNREAD_BELLS)


@cache
def _redis(url: str) -> Redis:
    return Redis.from_url(url, decode_responses=True, socket_timeout=5, retry=Retry(NoBackoff(), 1))


def _user(node_id: UUID) -> str:
    return f"node-{node_id}"


def _password(node_id: UUID) -> str:
    return salted_hmac("heyaira.node-redis-user", str(node_id), algorithm="sha256").hexdigest()
