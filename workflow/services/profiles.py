from workflow.actor import Actor
from workflow.models import Profile, Project, direct
from workflow.protocol.access import Role
from workflow.protocol.requests import ProfileFields, SaveProfile
from workflow.services.idempotency import once
from workflow.services.locks import lock_project
from workflow.services.transactions import atomically


@atomically
def save_profile(actor: Actor, given: SaveProfile) -> Profile:
    project = actor.project(given.project, Role.OPERATOR)
    return Profile.objects.get(
        pk=once(actor, project, given, lambda: next_version(actor, project, given.name, given).pk)
    )


def next_version(actor: Actor, project: Project, name: str, fields: ProfileFields) -> Profile:
    """A new snapshot, unless the latest already says the same."""
    lock_project(project.pk)
    content = fields.model_dump(mode="json", include=set(ProfileFields.model_fields))
    latest = latest_version(project, name)
    if latest and latest.content == content:
        return latest
    version = latest.version + 1 if latest else 1
    return project.profiles.create(name=name, version=version, content=content, created_by=actor.user)


def latest_version(project: Project, name: str) -> Profile | None:
    return direct.first(
        Profile, "WHERE project_id = %s AND name = %s ORDER BY version DESC LIMIT 1", project.pk, name
    )
