"""Whether a browser's login still holds, for readers that stay connected."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.sessions.models import Session

from workflow.actor import Actor
from workflow.models import Membership
from workflow.models.rules import Clock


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
    sessions = Session.objects.filter(pk__in={each.session_key for each in logins}, expire_date__gt=Clock())
    alive = set(sessions.values_list("pk", flat=True))
    memberships = Membership.objects.filter(user__in={each.user_id for each in logins}, user__is_active=True)
    roles = defaultdict(set)
    for user, password, project, role in memberships.values_list("user", "user__password", "project", "role"):
        roles[user, password].add((project, role))
    return {
        each
        for each in logins
        if each.session_key not in alive or roles[each.user_id, each.password_hash] != each.roles
    }
