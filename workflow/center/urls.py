from django.urls import path, register_converter
from django.urls.converters import IntConverter

from workflow.center import board, insights, login, nodes, plan, profiles, settings
from workflow.center.task import actions, diff, form, log, pages


class _Id(IntConverter):
    regex = "[1-9][0-9]{0,14}"


register_converter(_Id, "id")
_TASK = "tasks/<id:task_id>"

urlpatterns = [
    path("login", login.by_password, name="login"),
    path("login/<str:secret>", login.by_link),
    path("logout", login.logout),
    path("", board.board, name="board"),
    path("tasks/new", form.new),
    path(_TASK, pages.task_page, name="task"),
    *(path(f"{_TASK}/{tab}", pages.task_page, {"tab": tab}) for tab in pages.TABS if tab != "summary"),
    path(f"{_TASK}/diff/piece", diff.piece),
    path(f"{_TASK}/diff/files", diff.file_names),
    path(f"{_TASK}/log/piece", log.piece),
    path(f"{_TASK}/receipt", pages.receipt),
    path(f"{_TASK}/revise", form.revise),
    path(f"{_TASK}/retry", actions.retry),
    path(f"{_TASK}/cancel", actions.cancel),
    path(f"{_TASK}/merge", actions.merge),
    path(f"{_TASK}/merge/dismiss", actions.dismiss),
    path(f"{_TASK}/status", actions.set_status),
    path("plans/<id:plan_id>", plan.plan_page),
    path("insights", insights.insights_page),
    path("nodes", nodes.nodes_page),
    path("nodes/add", nodes.add),
    path("nodes/revoke", nodes.revoke),
    path("profiles", profiles.profiles_page),
    path("profiles/save", profiles.save),
    path("settings", settings.settings_page),
    path("settings/members", settings.set_member),
    path("settings/tokens", settings.create_token),
    path("settings/tokens/<id:token_id>/revoke", settings.revoke_token),
    path("settings/clients/<id:client_id>/disconnect", settings.disconnect),
    path("settings/webhooks", settings.add_webhook),
    path("settings/webhooks/<id:webhook_id>", settings.deliveries),
    path("settings/webhooks/<id:webhook_id>/remove", settings.remove_webhook),
]
