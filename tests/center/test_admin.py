import re

from django.apps import apps
from django.contrib.auth.models import User

from tests.center.reading import text_of
from workflow.models import ApiToken, Task, Webhook


def test_it_is_for_staff_alone(client, room):
    assert client.get("/admin/workflow/task/").url.startswith("/admin/login/")


def test_every_model_can_be_searched_and_read_but_not_written(client, room):
    room.furnish()
    room.open_the_admin()
    webhook = Webhook.objects.get()
    secrets = [webhook.secret, webhook.url, ApiToken.objects.get().secret_hash]
    for model in [*apps.get_app_config("workflow").get_models(), User]:
        path = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert 'id="searchbar"' in client.get(path, {"q": "refund"}).text, path
        assert client.get(f"{path}add/").status_code == 403
        if row := model.objects.first():
            page = client.get(f"{path}{row.pk}/change/")
            assert page.status_code == 200 and not any(secret in page.text for secret in secrets)
            assert [client.post(f"{path}{row.pk}/{verb}/").status_code for verb in ("change", "delete")] == [
                403,
                403,
            ]
    assert re.search(r"\b1 task\b", text_of(client.get("/admin/workflow/task/?q=flaky&phase__exact=blocked")))
    assert client.get("/admin/workflow/webhook/?secret__startswith=w").status_code == 400


def test_actions_go_through_the_services(client, room):
    done, queued = room.accepted("Refunds"), room.start("Other")
    room.open_the_admin()
    chosen = {"action": "cancel", "_selected_action": [done, queued]}
    assert "that is final" in client.post("/admin/workflow/task/", chosen, follow=True).text
    assert dict(Task.objects.values_list("pk", "phase")) == {done: "done", queued: "cancelled"}
    assert room.act("history", queued).entries[-1].actor == room.owner.name

    client.post("/admin/workflow/node/", {"action": "revoke", "_selected_action": [room.node.pk]})
    assert room.node.revoked_at
