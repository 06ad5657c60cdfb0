"""Who is calling, and the one place that decides what they may do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS

from workflow.models import Project, direct
from workflow.protocol.access import Role
from workflow.protocol.errors import BadInput, Forbidden, NotFound

_MEMBERSHIPS = """
SELECT project.id, project.name, member.role FROM workflow_membership member
JOIN workflow_project project ON project.id = member.project_id WHERE member.user_id = %s
"""


@lru_cache(maxsize=1024)
def _project_and_role(project_id: int, name: str, role: str, ceiling: Role) -> tuple[Project, Role]:
    """Remembered, since one event may have hundreds of a project's readers looked up."""
    project = Project.from_db(DEFAULT_DB_ALIAS, ["id", "name"], [project_id, name])
    return project, min(Role(role), ceiling, key=lambda r: r.rank)


@dataclass(frozen=True)
class Actor:
    user: User
    roles: dict[int, tuple[Project, Role]]
    credential: str
    """Tells one token or session from another, for rate limits."""
    ceiling: Role = Role.OWNER
    only_project: int | None = None

    @classmethod
    def of(
        cls,
        user: User,
        credential: str = "session",
        ceiling: Role = Role.OWNER,
        only_project: int | None = None,
    ) -> "Actor":
        return cls.among(direct.rows(_MEMBERSHIPS, user.pk), user, credential, ceiling, only_project)

    @classmethod
    def among(
        cls,
        memberships: Iterable[Sequence[Any]],
        user: User,
        credential: str,
        ceiling: Role,
        only_project: int | None,
    ) -> "Actor":
        """Each membership is a project's id and name, and the user's role there."""
        roles = {
            pk: _project_and_role(pk, name, role, ceiling)
            for pk, name, role in memberships
            if user.is_active and only_project in (None, pk)
        }
        return cls(user, roles, credential, ceiling, only_project)

    @property
    def name(self) -> str:
        return self.user.username

    @property
    def projects(self) -> list[Project]:
        return sorted((project for project, _ in self.roles.values()), key=lambda project: project.name)

    def may(self, project_id: int, needed: Role) -> bool:
        return self.roles[project_id][1].rank >= needed.rank

    def require(self, project_id: int, needed: Role) -> None:
        if not self.may(project_id, needed):
            project, role = self.roles[project_id]
            raise Forbidden(f"This needs the {needed} role in project '{project}'; you act as {role}.")

    def require_whole_authority(self, what: str) -> None:
        """Else a narrow token could mint its way to a wider or longer-lived one."""
        if self.ceiling is not Role.OWNER or self.only_project is not None:
            raise Forbidden(f"{what} needs a login, or an owner token that is not confined to a project.")

    def require_administrator(self, what: str) -> None:
        self.require_whole_authority(what)
        if not self.user.is_superuser:
            raise Forbidden(f"{what} needs an administrator of this server.")

    def within(self, name: str) -> "Actor":
        """The same caller, who sees that one project alone."""
        project = self.project(name)
        return replace(self, roles={project.pk: self.roles[project.pk]}, only_project=project.pk)

    def project(self, name: str | None, needed: Role = Role.VIEWER) -> Project:
        """The project of that name, or the caller's only one."""
        matches = [project for project in self.projects if name in (None, project.name)]
        yours = ", ".join(project.name for project in self.projects) or "none"
        if not matches:
            raise NotFound(f"You are in no such project. Yours: {yours}.", field="project")
        if len(matches) > 1:
            raise BadInput(f"Name a project: {yours}.", field="project")
        self.require(matches[0].pk, needed)
        return matches[0]
