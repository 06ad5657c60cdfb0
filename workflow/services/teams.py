"""Users, projects and roles."""

import secrets

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import Q

from workflow.actor import Actor
from workflow.models import Node, Project
from workflow.protocol.access import OnMember, Role, SetPassword, UserPassword
from workflow.protocol.errors import BadInput, Conflict, NotFound
from workflow.services.locks import lock_name, lock_project
from workflow.services.nodes import LOCAL
from workflow.services.revocation import stop_unauthorized
from workflow.services.transactions import atomically


@atomically
def add_user(actor: Actor, given: SetPassword) -> UserPassword:
    actor.require_administrator("Adding a user")
    lock_name("users")
    if User.objects.filter(username__iexact=given.name).exists():
        raise Conflict(f"There is a user '{given.name}' already.", field="name")
    return _store_password(User(username=given.name), given.password)


def set_password(actor: Actor, given: SetPassword) -> UserPassword:
    actor.require_whole_authority("Setting a password")
    if given.name != actor.name:
        actor.require_administrator("Setting another user's password")
    return _store_password(_user(given.name, "name"), given.password)


@atomically
def disable_user(actor: Actor, name: str) -> None:
    actor.require_administrator("Disabling a user")
    user = _user(name, "name")
    if user == actor.user:
        raise Conflict("You cannot disable yourself.", field="name")
    User.objects.filter(pk=user.pk).update(is_active=False)
    stop_unauthorized(Q(dispatched_by=user), actor.name)


@atomically
def add_project(actor: Actor, name: str) -> Project:
    actor.require_administrator("Adding a project")
    project, new = Project.objects.get_or_create(name=name)
    if not new:
        raise Conflict(f"There is a project '{name}' already.", field="name")
    project.memberships.create(user=actor.user, role=Role.OWNER)
    # The embedded stack's own Bridge serves whichever project its policy names.
    project.nodes.set(Node.objects.filter(name=LOCAL, revoked_at=None, projects__in=actor.roles))
    return project


@atomically
def set_role(actor: Actor, given: OnMember, role: Role | None) -> Project:
    """None takes the user out of the project."""
    project = actor.project(given.project, Role.OWNER)
    user = _user(given.user, "user")
    lock_project(project.pk)
    if role:
        project.memberships.update_or_create(user=user, defaults={"role": role})
    elif not project.memberships.filter(user=user).delete()[0]:
        raise NotFound(f"'{user}' is no member of project '{project}'.", field="user")
    if not project.memberships.filter(role=Role.OWNER, user__is_active=True).exists():
        raise Conflict(f"Project '{project}' needs an owner. Name another one first.", field="user")
    stop_unauthorized(Q(project=project, dispatched_by=user), actor.name)
    return project


def _user(name: str, field: str) -> User:
    user = User.objects.filter(username=name).first()
    if user is None:
        raise NotFound(
            f"There is no user '{name}'. An administrator adds one with `heyaira user add`.", field=field
        )
    return user


def _store_password(user: User, chosen: str | None) -> UserPassword:
    password = secrets.token_urlsafe(18) if chosen is None else chosen
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages), field="password") from None
    user.set_password(password)
    user.save(update_fields=["password"] if user.pk else None)
    return UserPassword(name=user.username, password=password if chosen is None else None)
