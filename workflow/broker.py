"""Each node's Redis user, which can read that node's queue and nothing else."""

from datetime import datetime
from functools import cache, partial
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.utils.crypto import salted_hmac
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from workflow.models import Node, direct
from workflow.protocol.node import queue_of
from workflow.redis_line import after_commit, is_idle

_COMMANDS = ["+brpop", "+llen", "+exists", "+ping", "+select", "+multi", "+exec", "+client|setinfo"]
_UNREAD_BELLS = 100
_EVER_ENROLLED = (
    "SELECT id, revoked_at FROM workflow_node WHERE token_hash IS NOT NULL OR revoked_at IS NOT NULL"
)


def url_for(node_id: UUID, same_machine: bool) -> str | None:
    """None where the node has no way to Redis, and will long-poll instead."""
    base = settings.HEYAIRA_REDIS_URL if same_machine else settings.HEYAIRA_NODE_REDIS_URL
    if not base:
        return None
    parts = urlsplit(base)
    address = parts.netloc.rpartition("@")[2]
    return str(parts._replace(netloc=f"{_user(node_id)}:{_password(node_id)}@{address}").geturl())


def admit(node_id: UUID) -> None:
    after_commit(partial(_add_user, node_id))


def expel(node_id: UUID) -> None:
    after_commit(partial(_remove_user, node_id))


def sync_node_users() -> None:
    """Redis forgets users when it restarts, so their passwords are derived, never stored."""
    if is_idle():  # Else lists of every node would pile up before a hung Redis.
        after_commit(partial(_sync, direct.rows(_EVER_ENROLLED)))


def trim_queues() -> None:
    """A node that long-polls never reads its bells."""
    after_commit(partial(_trim, list(Node.objects.filter(revoked_at=None).values_list("pk", flat=True))))


def _sync(nodes: list[tuple[UUID, datetime | None]]) -> None:
    present = set(_redis().acl_users())
    for node_id, revoked_at in nodes:
        if revoked_at and _user(node_id) in present:
            _remove_user(node_id)
        elif not revoked_at and _user(node_id) not in present:
            _add_user(node_id)


def _add_user(node_id: UUID) -> None:
    rules = ["reset", "on", f">{_password(node_id)}", f"~{queue_of(node_id)}*", *_COMMANDS]
    _redis().execute_command("ACL SETUSER", _user(node_id), *rules)  # type: ignore[no-untyped-call]


def _remove_user(node_id: UUID) -> None:
    _redis().acl_deluser(_user(node_id))
    _redis().delete(queue_of(node_id))


def _trim(nodes: list[UUID]) -> None:
    for node_id in nodes:
        _redis().ltrim(queue_of(node_id), 0, _UNREAD_BELLS)


@cache
def _redis() -> Redis:
    url = settings.HEYAIRA_REDIS_URL
    return Redis.from_url(url, decode_responses=True, socket_timeout=5, retry=Retry(NoBackoff(), 1))


def _user(node_id: UUID) -> str:
    return f"node-{node_id}"


def _password(node_id: UUID) -> str:
    return salted_hmac("heyaira.node-redis-user", str(node_id), algorithm="sha256").hexdigest()
