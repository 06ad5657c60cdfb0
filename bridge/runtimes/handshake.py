"""A script: connect to the MCP server given as JSON on stdin, and exit 0 if it answers.

It runs inside the sandbox, where it imports nothing of the Bridge. Its argument is the folder with the SDK.
"""

import asyncio
import json
import logging
import os
import site
import sys
from typing import Any


async def shake_hands(server: dict[str, Any]) -> None:
    from mcp import Client, StdioServerParameters
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared._httpx_utils import create_mcp_http_client

    if "url" in server:
        http = create_mcp_http_client(server["headers"])
        client = Client(streamable_http_client(server["url"], http_client=http), mode="legacy")
    else:
        program = StdioServerParameters(**{**server, "env": {**os.environ, **server["env"]}})
        client = Client(program, mode="legacy")
    async with client:
        pass


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


if __name__ == "__main__":
    site.addsitedir(sys.argv[1])
    logging.disable()
    try:
        asyncio.run(shake_hands(json.load(sys.stdin)))
    except Exception as error:
        sys.exit(str(_cause(error)) or type(_cause(error)).__name__)
