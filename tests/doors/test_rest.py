"""REST: its OpenAPI document holds under Schemathesis, and bad requests get a clear error."""

import json
from types import SimpleNamespace

import pytest
import schemathesis
from django.core.cache import cache
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from workflow import authentication
from workflow.api.openapi import openapi
from workflow.protocol import limits

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def api(http, committed_world):
    http.headers["Authorization"] = f"Bearer {committed_world.call('token_create', role='owner').token}"
    return http


def test_schemathesis_finds_no_500_and_no_mismatch(api, committed_world, monkeypatch):
    world = committed_world
    # At rest, so that no wait is held.
    done = world.dispatch()
    world.accept()
    plain = world.call("task_create", goal="Plain.").id
    ids = [done, plain]
    schema = schemathesis.openapi.from_dict(openapi())
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == sum(len(methods) for methods in openapi()["paths"].values())

    for operation in operations:

        @settings(
            max_examples=12,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy())
        def holds(case):
            if "task_id" in (case.path_parameters or {}):
                ids.reverse()
                case.path_parameters["task_id"] = ids[0]
            sent = case.as_transport_kwargs(base_url=f"{api.base_url}/api/v1")
            response = api.request(
                sent["method"], sent["url"], params=sent.get("params"), json=sent.get("json")
            )
            case.validate_response(response, checks=CHECKS)

        holds()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"{", 400, "not valid JSON"),
        (b"[]", 400, "JSON object"),
        (b"\xff\xfe", 400, "not valid JSON"),
        (b'{"goal": NaN}', 400, "not valid JSON"),
        (b'{"goal": "\\ud800"}', 400, "not valid JSON"),
        (b'{"goal":' + b"[" * 100_000, 400, "recursion limit"),
        (b" " * (limits.REQUEST_BYTES + 1), 413, "REQUEST_BYTES"),
        (b'\xef\xbb\xbf{"goal": "Caf\xc3\xa9"}\r\n', 201, "Café"),
    ],
    ids=["cut", "list", "utf-16", "nan", "surrogate", "deep", "large", "bom"],
)
def test_body(api, body, status, words):
    response = api.post("/api/v1/tasks", content=body)
    assert (response.status_code, words in json.dumps(response.json(), ensure_ascii=False)) == (status, True)


def test_errors_have_one_shape(api):
    answers = [
        api.get("/api/v1/nothing"),
        api.get("/api/v1/tasks/x"),
        api.get("/api/v1/tasks/9/wait"),
        api.put("/api/v1/tasks"),
        api.get("/api/v1/tasks", headers={"Authorization": ""}),
        api.post("/api/v1/node/enroll", json={"code": "x"}, headers={"HeyAira-Protocol": "0"}),
    ]
    assert [(answer.status_code, answer.json()["code"]) for answer in answers] == [
        (404, "not_found"),
        (400, "bad_input"),
        (404, "not_found"),
        (405, "method_not_allowed"),
        (401, "not_authenticated"),
        (409, "protocol_mismatch"),
    ]


@pytest.mark.parametrize("door", ["plain", "held", "held by MCP"])
def test_rate_limit_counts_each_request_once(api, committed_world, monkeypatch, door):
    task = committed_world.dispatch()
    committed_world.accept()
    call = {"name": "task_wait", "arguments": {"task_id": task}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    ask = {
        "plain": lambda: api.get("/api/v1/tasks"),
        "held": lambda: api.get(f"/api/v1/tasks/{task}/wait"),
        "held by MCP": lambda: api.post("/mcp", json=message),
    }[door]
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 2)
    monkeypatch.setattr(authentication, "time", SimpleNamespace(time=lambda: 0))  # The minute never turns.
    cache.clear()
    *served, refusal = (ask() for _ in range(3))
    assert ['"at_rest":true' in answer.text for answer in served] == [True, True]
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "60")
    assert "REQUESTS_PER_MINUTE" in refusal.text


def test_stream_resumes_after_the_last_event_id(api, committed_world):
    task = committed_world.dispatch()
    committed_world.accept()
    lines = api.get(f"/api/v1/tasks/{task}/stream", headers={"Last-Event-ID": "3"}).text.splitlines()
    events = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")]
    assert (events[0]["sequence"], events[-1]["phase"], events[-1]["at_rest"]) == (4, "done", True)
