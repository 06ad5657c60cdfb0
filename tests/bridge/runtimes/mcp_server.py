"""A small MCP server whose one tool tells a secret word backwards. As a script it serves stdio."""

import json
import os
import sys


def reply_to(request, word):
    tool = {"name": "word", "description": "A word.", "inputSchema": {"type": "object"}}
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "shop", "version": "1"},
        },
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": word[::-1]}]},
    }
    result = results.get(request["method"])
    outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown method"}}
    return {"jsonrpc": "2.0", "id": request["id"], **outcome}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(json.dumps(reply_to(request, os.environ["SHOP_WORD"])), flush=True)
