import re
from datetime import timedelta

from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, RefreshToken

from tests.center.reading import HTMX, text_of
from tests.server.factories import UserFactory
from workflow.authentication import authenticate
from workflow.models import AccountPause, Membership, Node


def test_members_are_added_changed_and_removed(client, room):
    name = UserFactory().username

    def post(**fields):
        return client.post(
            "/settings/members", {"project": room.project.name, "user": name} | fields, headers=HTMX
        )

    assert name in post(role="viewer").text
    post(role="owner")
    assert Membership.objects.get(user__username=name).role == "owner"
    assert f">{name}<" not in post(remove="true").text
    assert "needs an owner" in post(user=room.owner.name, role="viewer").text


def test_a_secret_is_shown_once(client, room):
    token = re.search(r"hat_[\w-]+", client.post("/settings/tokens", {"name": "CI", "role": "viewer"}).text)[
        0
    ]
    assert authenticate(f"Bearer {token}").ceiling == "viewer"
    assert "whsec_" in client.post("/settings/webhooks", {"url": "https://hooks.example.com/private"}).text
    page = client.get("/settings").text
    assert not re.search("hat_|whsec_|/private", page)

    room.accepted("Refunds")
    deliveries = re.search(r'href="(/settings/webhooks/\d+)"', page)[1]
    assert "task.done Pending" in text_of(client.get(deliveries))
    for removal in re.findall(r'hx-post="([^"]*/(?:revoke|remove))"', page):
        assert client.post(removal).status_code == 200
    assert not (room.owner.user.api_tokens.exists() or room.project.webhooks.exists())


def test_a_client_is_disconnected(client, room):
    grant = {"application": Application.objects.create(name="Chat"), "user": room.owner.user}
    access = AccessToken.objects.create(token="a", expires=timezone.now(), **grant)
    RefreshToken.objects.create(token="r", access_token=access, **grant)
    path = re.search(r'hx-post="([^"]*/disconnect)"', client.get("/settings").text)[1]
    assert "Chat" not in client.post(path).text
    assert not RefreshToken.objects.exists()


def test_nodes_show_their_readiness_and_are_enrolled_and_revoked(client, room):
    until = timezone.now() + timedelta(hours=1)
    AccountPause.objects.create(node=room.node, runtime="codex", account="work", until=until)
    page = text_of(client.get("/nodes"))
    assert re.search("Online.*0 of 4 busy.*gemini not ready Not logged in.*codex, account work: back", page)

    assert "heyaira bridge enroll http://" in client.post("/nodes/add", {"name": "laptop"}).text
    assert "laptop Not connected yet" in text_of(client.get("/nodes"))
    client.post("/nodes/revoke", {"name": "laptop"})
    assert Node.objects.get(name="laptop").revoked_at


def test_a_profile_lists_its_snapshots(client, room):
    for tools in ("uv", "uv\r\nmake\r\n"):
        saved = client.post("/profiles/save", {"name": "careful", "runtime": "claude", "tools": tools})
    assert re.search("snapshot v2.*Tools uv make.*snapshot v1", text_of(client.get(saved["HX-Redirect"])))
