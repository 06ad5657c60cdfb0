from django.urls import path

from workflow.center import board, login, task

urlpatterns = [
    path("login", login.by_password, name="login"),
    path("login/<str:secret>", login.by_link),
    path("logout", login.logout),
    path("", board.board, name="board"),
    path("tasks/<int:task_id>", task.summary, name="task"),
]
