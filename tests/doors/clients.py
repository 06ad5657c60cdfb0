"""The MCP SDK's own client, with a bearer token or through the whole OAuth flow."""

import html
import re
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import OAuthClientMetadata

CALLBACK = "http://127.0.0.1:1/callback"  # Read from the redirect, never visited.


@asynccontextmanager
async def mcp_client(url, token=None, auth=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, auth=auth, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def until_rest(client, task_id):
    while not (task := await call(client, "task_wait", task_id=task_id))["at_rest"]:
        pass
    return task


class Browser:
    """A person who is logged in, and answers the consent page."""

    def __init__(self, login_link):
        self.http = httpx2.Client(timeout=120, trust_env=False)
        assert self.http.get(login_link).status_code == 302

    def consent(self, url, allow=True):
        """The query with which the client is called back."""
        page = self.http.get(url)
        assert page.status_code == 200, page.text
        return dict(parse_qsl(urlsplit(self.answer(page, allow).headers["Location"]).query))

    def answer(self, page, allow=True):
        fields = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
        form = {name: html.unescape(value) for name, value in fields} | ({"allow": "true"} if allow else {})
        return self.http.post(page.url, data=form)


class Vault:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def oauth(url, browser, vault):
    answers = []

    async def visit(address):
        answers.append(browser.consent(address))

    async def callback():
        return AuthorizationCodeResult(**answers.pop())

    metadata = OAuthClientMetadata(
        client_name="SDK client", redirect_uris=[CALLBACK], token_endpoint_auth_method="none"
    )
    return OAuthClientProvider(f"{url}/mcp", metadata, vault, visit, callback)
