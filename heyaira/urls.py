from django.urls import include, path

from heyaira.metrics import metrics
from workflow import admin
from workflow.api import PREFIX

urlpatterns = [
    path(PREFIX, include("workflow.api.urls")),
    path("metrics", metrics),
    path("admin/", admin.site.urls),
    path("", include("workflow.oauth.urls")),
    path("", include("workflow.center.urls")),
]
