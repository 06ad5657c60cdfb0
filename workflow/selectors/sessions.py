"""Whether a browser's login still holds, for readers that stay connected."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from workflow.actor import Actor
from workflow.models import direct

# Every update of a live page runs these, and the ORM would take longer over 200 parameters than Postgres.
_SESSIONS = """
SELECT session_key FROM django_session WHERE session_key = ANY(%s) AND expire_date > clock_timestamp()
"""
_ROLES = """
SELECT user_id, password, project_id, role FROM workflow_membership
JOIN auth_user ON auth_user.id = user_id AND is_active WHERE user_id = ANY(%s::bigint[])
"""


@dataclass(frozen=True)
class Login:
    session_key: str
    user_id: int
    password_hash: str
    roles: frozenset[tuple[int, str]]

    @classmethod
    def of(cls, actor: Actor, session_key: str) -> "Login":
        roles = frozenset((project, role.value) for project, (_, role) in actor.roles.items())
        return cls(session_key, actor.user.pk, actor.user.password, roles)


def lapsed(logins: Collection[Login]) -> set[Login]:
    """Those logged out, disabled, or with another password or role. Two queries, however many."""
    alive = {key for (key,) in direct.rows(_SESSIONS, [each.session_key for each in logins])}
    roles = defaultdict(set)
    for user, password, project, role in direct.rows(_ROLES, [each.user_id for each in logins]):
        roles[user, password].add((project, role))
    return {
        each
        for each in logins
        if each.session_key not in alive or roles[each.user_id, each.password_hash] != each.roles
    }
