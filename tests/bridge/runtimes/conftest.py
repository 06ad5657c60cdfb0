import json

import pytest

from bridge.policy.schema import McpServer
from tests.bridge.runtimes import mcp_server
from tests.bridge.runtimes.rig import Rig
from tests.scripted_model.server import JsonHandler, LoopbackServer


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


class _McpOverHttp(JsonHandler):
    def do_POST(self):
        request, word = json.loads(self.body()), self.headers["Authorization"].removeprefix("Bearer ")
        if "id" in request:
            return self.send_json(200, mcp_server.reply_to(request, word))
        return self.send_text(202, "", {})

    def do_GET(self):
        self.send_error(405)


@pytest.fixture
def shops():
    """One MCP server by each transport. Both need SHOP_WORD."""
    with LoopbackServer(_McpOverHttp) as server:
        yield {
            "stdio": McpServer(command="python3", args=[mcp_server.__file__], env=["SHOP_WORD"]),
            "http": McpServer(url=f"{server.url}/mcp", bearer_token_env="SHOP_WORD"),
        }
