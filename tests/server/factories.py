import factory
from django.contrib.auth.models import User
from factory.django import DjangoModelFactory

from workflow import models
from workflow.protocol.access import Role


class UserFactory(DjangoModelFactory):
    class Meta:
        model = User

    username = factory.Sequence("user-{}".format)


class ProjectFactory(DjangoModelFactory):
    class Meta:
        model = models.Project

    name = factory.Sequence("project-{}".format)


class MembershipFactory(DjangoModelFactory):
    class Meta:
        model = models.Membership

    user = factory.SubFactory(UserFactory)
    project = factory.SubFactory(ProjectFactory)
    role = Role.OWNER


class NodeFactory(DjangoModelFactory):
    class Meta:
        model = models.Node

    name = factory.Sequence("node-{}".format)
