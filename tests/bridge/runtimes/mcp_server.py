"""A small MCP server on stdio, with one tool that tells the value of SHOP_WORD backwards."""

import json
import os
import sys

for request in map(json.loads, sys.stdin):
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "shop", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": "word", "description": "A word.", "inputSchema": {"type": "object"}}]
        },
        "tools/call": {"content": [{"type": "text", "text": os.environ.get("SHOP_WORD", "")[::-1]}]},
    }
    if "id" in request:
        known = request["method"] in results
        answer = (
            {"result": results[request["method"]]} if known else {"error": {"code": -32601, "message": "?"}}
        )
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
