from django.urls import include, path

from workflow.api import PREFIX

urlpatterns = [
    path(PREFIX, include("workflow.api.urls")),
]
