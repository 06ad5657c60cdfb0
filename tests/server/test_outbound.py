"""Webhooks, notifications and client metadata, against mocks on loopback that these tests start."""

import base64
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from oauth2_provider.cimd import SafeMetadataFetcher, resolve_cimd_application
from standardwebhooks import Webhook

from tests.harness.waiting import until
from workflow.models import Delivery, NodeJob
from workflow.models.rules import Clock
from workflow.outbound.couriers import Couriers
from workflow.outbound.guard import reachable
from workflow.protocol import limits
from workflow.protocol.errors import BadInput
from workflow.protocol.events import Failure
from workflow.protocol.jobs import JobFailed, JobResult
from workflow.selectors.assignments import owed_jobs
from workflow.services.deliver import try_delivery
from workflow.services.node_jobs import finish_job


@pytest.fixture
def receiver(settings):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.answers.pop(0) if server.answers else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    settings.HEYAIRA_PRIVATE_TARGETS = ["127.0.0.1/32"]
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answers, server.address = [], [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def announce_to(world, url):
    webhook = world.call("webhook_add", url=url)
    world.act("cancel", world.dispatch())
    return webhook


def deliver(world, webhook):
    Delivery.objects.exclude(due_at=None).update(due_at=Clock())
    try_delivery(Delivery.objects.get().pk)
    [delivery] = world.call("webhook_deliveries", webhook_id=webhook.id).deliveries
    return delivery.state, [each.answer for each in delivery.log]


def test_webhook_is_signed_and_retried_under_one_id(world, receiver):
    webhook = announce_to(world, f"http://{receiver.address}/hook")
    receiver.answers = [500, 302]
    for _ in range(4):
        outcome = deliver(world, webhook)
    assert outcome == ("delivered", ["HTTP 500", "HTTP 302", "HTTP 200"])
    payloads = [Webhook(webhook.secret).verify(body, headers) for headers, body in receiver.requests]
    assert len({headers["webhook-id"] for headers, _ in receiver.requests}) == 1
    assert {(payload["type"], payload["data"]["phase"]) for payload in payloads} == {
        ("task.cancelled", "cancelled")
    }


def test_delivery_is_given_up_in_the_end(world, receiver):
    webhook = announce_to(world, f"http://{receiver.address}/hook")
    receiver.answers = [503] * 50
    for _ in range(limits.DELIVERY_TRIES + 1):
        state, answers = deliver(world, webhook)
    assert (state, len(answers)) == ("given_up", limits.DELIVERY_TRIES)


def test_failed_announcement_on_a_node_is_retried_later_then_given_up_and_changes_no_status(world):
    task = world.dispatch()
    world.accept()
    done, [job] = world.get(task), owed_jobs(world.node).jobs
    failed = JobResult(result=JobFailed(failure=Failure(reason="preparation_failed", detail="No remote.")))
    for _ in range(limits.DELIVERY_TRIES):
        assert owed_jobs(world.node).jobs == [job]
        finish_job(world.node, job.id, failed)
        assert owed_jobs(world.node).jobs == []
        NodeJob.objects.update(due_at=Clock())
    assert owed_jobs(world.node).jobs == []
    seen, entries = world.get(task), world.act("history", task).entries
    assert (seen.phase, seen.status, seen.receipt) == ("done", done.status, done.receipt)
    assert [entry.detail for entry in entries if entry.kind == "announcement_failed"] == ["No remote."] * 2


def test_notification_goes_through_apprise(world, receiver):
    webhook = announce_to(world, f"json://{receiver.address}/secret-path")
    assert deliver(world, webhook)[0] == "delivered"
    assert "is cancelled: Add the numbers." in json.loads(receiver.requests[0][1])["title"]
    assert world.call("webhook_list").webhooks[0].target == "json://…"


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_private_address_is_refused_at_the_connection(world, receiver, settings, scheme):
    webhook = announce_to(world, f"{scheme}://{receiver.address}/hook")
    settings.HEYAIRA_PRIVATE_TARGETS = []
    state, [answer] = deliver(world, webhook)
    assert (state, "private address" in answer, receiver.requests) == ("pending", True, [])
    with pytest.raises(BadInput, match="private address"):
        world.call("webhook_add", url=f"http://{receiver.address}/hook")


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"]
)
def test_loopback_is_private_in_any_spelling(address):
    assert not reachable(address)  # Arithmetic only: nothing is sent.


@pytest.mark.parametrize(
    "url", ["nonsense", "nosuch://x", "http://", "json://example.com/?template=notes.txt"]
)
def test_unusable_url_is_refused(world, url):
    with pytest.raises(BadInput):
        world.call("webhook_add", url=url)


def test_client_metadata_is_not_fetched_from_a_private_address(db):
    with socket.create_server(("127.0.0.1", 0)) as mock:
        mock.setblocking(False)
        assert (
            resolve_cimd_application(f"https://127.0.0.1:{mock.getsockname()[1]}/client.json", None) is None
        )
        with pytest.raises(BlockingIOError):
            mock.accept()


@pytest.mark.parametrize(
    ("extras", "served"),
    [
        (
            {
                "token_endpoint_auth_method": "private_key_jwt",
                "token_endpoint_auth_methods_supported": ["none"],
            },
            True,
        ),
        ({"grant_types": ["authorization_code", "urn:ietf:params:oauth:grant-type:jwt-bearer"]}, True),
        ({"token_endpoint_auth_method": "private_key_jwt"}, False),
        ({"grant_types": ["implicit"]}, False),
    ],
    ids=["as ChatGPT", "as Claude", "signed assertions only", "no code flow"],
)
def test_client_metadata_document(db, monkeypatch, request, extras, served):
    """The download alone is stood in for, as it refuses every address that a test could serve from."""
    client_id = f"https://chat.example/{request.node.callspec.indices['extras']}.json"
    document = {"client_id": client_id, "redirect_uris": ["https://chat.example/back"]} | extras
    monkeypatch.setattr(SafeMetadataFetcher, "fetch", lambda *_: (document, 300))
    assert (resolve_cimd_application(client_id, None) is not None) == served


def test_escaped_password_in_the_url_is_sent_as_it_is_meant(world, receiver):
    deliver(world, announce_to(world, f"http://ci:p%40ß@{receiver.address}/hook"))
    [(headers, _)] = receiver.requests
    assert base64.b64decode(headers["authorization"].split()[1]).decode() == "ci:p@ß"


def test_fault_while_sending_counts_as_a_try(world, receiver):
    webhook = announce_to(world, f"http://{receiver.address}/hook")
    world.project.webhooks.update(secret="whsec_x")
    state, answers = deliver(world, webhook)
    assert (state, len(answers), receiver.requests) == ("pending", 1, [])


def test_slow_receiver_holds_up_no_other():
    answered, served = threading.Event(), []
    couriers = Couriers(lambda delivery: served.append(delivery) if delivery == 0 else answered.wait())
    try:
        for delivery in range(1, 100):
            couriers.hand(webhook=1, delivery=delivery)
        couriers.hand(webhook=2, delivery=0)
        until(lambda: served, "the other receiver's delivery")
    finally:
        answered.set()
