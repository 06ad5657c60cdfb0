"""Users, projects and members. REST only."""

from workflow.actor import Actor
from workflow.operations.registry import operation
from workflow.protocol.access import Members, Named, OnMember, SetMember, SetPassword, UserPassword
from workflow.protocol.node import Acknowledged
from workflow.protocol.requests import InProject
from workflow.selectors.access import members_of
from workflow.services import teams


@operation("POST", "users", tool=False, status=201)
def user_add(actor: Actor, given: SetPassword) -> UserPassword:
    """A new user, in no project yet. For administrators."""
    return teams.add_user(actor, given)


@operation("POST", "users/{name}/password", tool=False, destructive=True)
def user_password(actor: Actor, given: SetPassword) -> UserPassword:
    """Set your own password or, as an administrator, anyone's. That user's sessions end."""
    return teams.set_password(actor, given)


@operation("POST", "users/{name}/disable", tool=False, destructive=True, idempotent=True)
def user_disable(actor: Actor, given: Named) -> Acknowledged:
    """Refuse the user everywhere, and stop what they dispatched. For administrators."""
    teams.disable_user(actor, given.name)
    return Acknowledged()


@operation("POST", "projects", tool=False, status=201)
def project_add(actor: Actor, given: Named) -> Members:
    """A new project, owned by the caller. For administrators."""
    return members_of(teams.add_project(actor, given.name))


@operation("GET", "members", tool=False)
def member_list(actor: Actor, given: InProject) -> Members:
    """Who is in the project, and as what."""
    return members_of(actor.project(given.project))


@operation("POST", "members", tool=False, idempotent=True)
def member_set(actor: Actor, given: SetMember) -> Members:
    """Add a user to the project, or change their role."""
    return members_of(teams.set_role(actor, given, given.role))


@operation("DELETE", "members/{user}", tool=False, destructive=True)
def member_remove(actor: Actor, given: OnMember) -> Members:
    """Take a user out of the project, and stop what they dispatched in it."""
    return members_of(teams.set_role(actor, given, None))
