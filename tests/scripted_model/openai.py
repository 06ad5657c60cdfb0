"""OpenAI's Responses API, streamed."""

import json
from uuid import uuid4

from tests.scripted_model.script import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    QUOTA_RESETS_AT,
    Answer,
    Call,
    Say,
    Shell,
    Turn,
    strings_in,
)


def turn(path, body, key):
    outputs = [item for item in body["input"] if item.get("type", "").endswith("call_output")]
    offers = [body, *(item for item in body["input"] if item.get("type") == "additional_tools")]
    return Turn(
        text=strings_in([body.get("instructions"), body["input"]]),
        results=[strings_in(item["output"]) for item in outputs],
        tools=[name for offer in offers for tool in offer.get("tools", []) for name in _names(tool)],
        model=body["model"],
        key=key,
    )


def _names(tool):
    if tool["type"] == "namespace":
        return [f"{tool['name']}/{inner['name']}" for inner in tool["tools"]]
    return [tool.get("name", tool["type"])]


def events(turn, reply):
    match reply:
        case Shell(command):
            reply = Call("exec_command", {"cmd": command, "yield_time_ms": 30000})
        case Answer(value):
            reply = Say(json.dumps(value))
    if isinstance(reply, Say):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": reply.text}],
        }
    else:
        # Codex's models reach every tool through one that runs JavaScript.
        tool = f"Object.keys(tools).find(name => name.endsWith({json.dumps(reply.tool)}))"
        code = f"text(JSON.stringify(await tools[{tool}]({json.dumps(reply.arguments)})))"
        item = {"type": "custom_tool_call", "call_id": f"call_{uuid4().hex}", "name": "exec", "input": code}
    response = {"id": f"resp_{uuid4().hex}"}
    total = INPUT_TOKENS + OUTPUT_TOKENS
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": total}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": {"id": uuid4().hex, **item}},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


REFUSALS = {
    "login": (401, {}, {"error": {"code": "invalid_api_key", "message": "Incorrect API key provided."}}),
    "outage": (503, {}, {"error": {"type": "server_error", "message": "The service is unavailable."}}),
    "quota": (
        429,
        {},
        {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": QUOTA_RESETS_AT}},
    ),
}
