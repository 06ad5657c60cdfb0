from collections import defaultdict

from django.urls import path, re_path

from workflow.api import views
from workflow.operations import OPERATIONS, Operation

_by_path: dict[str, dict[str, Operation]] = defaultdict(dict)
for _operation in OPERATIONS.values():
    _by_path[_operation.path][_operation.method] = _operation

urlpatterns = [
    path("node/claim", views.ClaimView.as_view()),
    path("node/attempts/<uuid:attempt>/events", views.EventsView.as_view()),
    path("node/attempts/<uuid:attempt>/abandon", views.AbandonView.as_view()),
    path("node/jobs", views.JobsView.as_view()),
    path("node/jobs/<uuid:job>", views.JobResultView.as_view()),
    path("node/report", views.ReportView.as_view()),
    path("node/enroll", views.EnrollView.as_view()),
    *(
        path(route.replace("{", "<").replace("}", ">"), views.OperationView.as_view(operations=operations))
        for route, operations in _by_path.items()
    ),
    path("openapi.json", views.openapi_document),
    re_path("", views.no_such_route),
]
