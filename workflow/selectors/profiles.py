"""A project's profiles, and the versions of each."""

from django.db.models import QuerySet

from workflow.models import Profile, Project


def latest_profiles(project: Project) -> QuerySet[Profile]:
    return project.profiles.order_by("name", "-version").distinct("name")


def versions_of(project: Project, name: str, before: int | None) -> QuerySet[Profile]:
    """Newest first."""
    versions = project.profiles.filter(name=name).order_by("-version")
    return versions.filter(version__lt=before) if before else versions
