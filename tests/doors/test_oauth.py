"""OAuth against the running stack: the SDK client's whole flow, then each guard by hand. No live ChatGPT."""

import asyncio
import base64
import hashlib
from datetime import timedelta
from urllib.parse import quote, urlencode

import httpx2
import pytest
from django.utils import timezone
from oauth2_provider.models import AccessToken

from tests.doors.clients import CALLBACK, Browser, Vault, call, mcp_client, oauth
from tests.server.factories import UserFactory
from workflow.authentication import authenticate_for_mcp
from workflow.protocol.errors import NotAuthenticated

VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).rstrip(b"=").decode()


class Flow:
    def __init__(self, stack):
        self.url, self.browser = stack.url, Browser(stack.post("login-links")["url"])
        self.http = httpx2.Client(base_url=stack.url, timeout=120, trust_env=False)
        self.registered = self.register().json()

    def register(self, **metadata):
        usual = {
            "redirect_uris": [CALLBACK],
            "token_endpoint_auth_method": "none",
            "client_name": "<b>Chat</b>",
        }
        return self.http.post("/oauth/register", json=usual | metadata)

    def address(self, **changes):
        query = {"client_id": self.registered["client_id"], "redirect_uri": CALLBACK, "response_type": "code"}
        query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"} | changes
        return f"{self.url}/oauth/authorize?{urlencode({k: v for k, v in query.items() if v})}"

    def post(self, path, **form):
        return self.http.post(f"/oauth/{path}", data={"client_id": self.registered["client_id"]} | form)

    def tokens(self, verifier=VERIFIER, **changes):
        code = self.browser.consent(self.address(**changes))["code"]
        grant = {"grant_type": "authorization_code", "redirect_uri": CALLBACK}
        return self.post("token", **grant, code=code, code_verifier=verifier).json()

    def refresh(self, tokens):
        return self.post("token", grant_type="refresh_token", refresh_token=tokens["refresh_token"]).json()

    def tool(self, token, name="task_list", headers=None, **arguments):
        message = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"} | (
            headers or {}
        )
        return self.http.post("/mcp", json=message, headers=headers)


@pytest.fixture(scope="module")
def flow(stack):
    return Flow(stack)


def test_sdk_client_discovers_registers_gets_consent_and_refreshes(stack, flow):
    vault = Vault()

    async def operate():
        provider = oauth(stack.url, flow.browser, vault)
        async with mcp_client(stack.url, auth=provider) as client:
            task = await call(client, "task_create", goal="Written through OAuth.")
            first, provider.context.token_expiry_time = vault.tokens, 1
            assert (await call(client, "task_get", task_id=task["id"]))["goal"] == "Written through OAuth."
            return first

    first = asyncio.run(operate())
    assert flow.tool(first.access_token).status_code == 401
    assert flow.tool(vault.tokens.access_token).status_code == 200


def test_token_is_good_at_this_mcp_endpoint_alone(stack, flow):
    token = flow.tokens()["access_token"]
    assert flow.tool(token).status_code == 200
    assert stack.request("GET", "tasks", token=token).status == 401
    elsewhere = flow.browser.http.get(flow.address(resource="https://elsewhere.example/mcp"))
    assert (elsewhere.status_code, "another server" in elsewhere.text) == (400, True)


@pytest.mark.parametrize("resource", [[], ["https://elsewhere.example/mcp"]])
def test_stored_token_for_another_audience_is_refused(db, resource):
    expires = timezone.now() + timedelta(hours=1)
    token = AccessToken.objects.create(user=UserFactory(), token="secret", expires=expires, resource=resource)
    with pytest.raises(NotAuthenticated):
        authenticate_for_mcp("Bearer secret", "127.0.0.1:8472")
    token.resource = ["http://127.0.0.1:8472/mcp"]
    token.save()
    assert authenticate_for_mcp("Bearer secret", "127.0.0.1:8472").user == token.user


def test_read_scope_cannot_write(flow):
    token = flow.tokens(scope="read")["access_token"]
    assert not flow.tool(token).json()["result"]["isError"]
    assert "forbidden" in flow.tool(token, "task_create", goal="x").json()["result"]["content"][0]["text"]


def test_pkce_with_s256_is_required(flow):
    assert flow.tokens(verifier="w" * 50)["error"] == "invalid_grant"
    without = flow.browser.http.get(flow.address(code_challenge=None, code_challenge_method=None))
    assert "error=invalid_request" in without.headers["Location"]
    assert "code" not in flow.browser.consent(flow.address(code_challenge_method="plain"))


def test_consent_is_always_asked_and_can_be_refused(flow):
    flow.tokens()
    page = flow.browser.http.get(flow.address(approval_prompt="auto"))
    assert (page.status_code, "&lt;b&gt;Chat" in page.text) == (200, True)
    assert flow.browser.consent(flow.address(), allow=False)["error"] == "access_denied"
    assert flow.http.get(flow.address()).headers["Location"].startswith("/login")


def test_reused_refresh_token_ends_the_whole_grant(flow):
    first = flow.tokens()
    second = flow.refresh(first)
    assert flow.refresh(first)["error"] == "invalid_grant"
    assert flow.tool(second["access_token"]).status_code == 401


def test_revoked_token_is_refused(flow):
    tokens = flow.tokens()
    assert flow.post("revoke", token=tokens["refresh_token"]).status_code == 200
    refusal = flow.tool(tokens["access_token"])
    assert (refusal.status_code, "resource_metadata" in refusal.headers["WWW-Authenticate"]) == (401, True)


def test_no_token_exists_without_a_person(flow):
    assert flow.register(grant_types=["client_credentials"]).status_code == 400
    client = flow.register(
        grant_types=["authorization_code", "client_credentials"],
        token_endpoint_auth_method="client_secret_post",
    ).json()
    form = {"client_id": client["client_id"], "client_secret": client["client_secret"]}
    assert "access_token" not in flow.post("token", grant_type="client_credentials", **form).json()
    assert flow.tool(client["registration_access_token"]).status_code == 401


@pytest.mark.parametrize(
    "uri", ["http://elsewhere.example/back", "javascript:alert(1)", "https://a.example/ b", "http://["]
)
def test_unsafe_redirect_is_not_registered(flow, uri):
    assert flow.register(redirect_uris=[uri]).status_code == 400


def test_foreign_origin_and_host_are_refused(stack, flow):
    assert flow.tool(stack.token, headers={"Origin": "http://elsewhere.example"}).status_code == 403
    assert flow.tool(stack.token, headers={"Host": "elsewhere.example"}).status_code == 400
    assert flow.tool(stack.token, headers={"Origin": stack.url}).status_code == 200


@pytest.mark.parametrize("odd", ["a\x00b", "é" * 3000, "http://["], ids=["nul", "long", "bracket"])
def test_odd_text_in_any_field_is_no_server_fault(flow, odd):
    statuses = {}
    for field in ("client_id", "redirect_uri", "state", "scope", "resource", "code_challenge", "nonce"):
        page = flow.browser.http.get(flow.address(**{field: odd}))
        statuses[f"authorize {field}"] = page.status_code
        if page.status_code == 200:
            statuses[f"consent {field}"] = flow.browser.answer(page).status_code
    grant = {"grant_type": "authorization_code", "redirect_uri": CALLBACK, "code": "x", "code_verifier": "x"}
    for field in ("client_id", "code", "resource"):
        statuses[f"token {field}"] = flow.post("token", **grant | {field: odd}).status_code
    statuses["refresh"] = flow.post("token", grant_type="refresh_token", refresh_token=odd).status_code
    statuses["revoke"] = flow.post("revoke", token=odd).status_code
    basic = flow.http.post("/oauth/token", data=grant, auth=(odd, odd))
    statuses["basic"] = basic.status_code
    bearer = {"Authorization": f"Bearer {flow.registered['registration_access_token']}"}
    statuses["record"] = flow.http.get(f"/oauth/register/{quote(odd, safe='')}", headers=bearer).status_code
    for field in ("client_name", "client_uri", "scope", "token_endpoint_auth_method"):
        statuses[f"register {field}"] = flow.register(**{field: odd}).status_code
    assert [name for name, status in statuses.items() if status >= 500] == []
