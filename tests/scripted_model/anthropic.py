"""Anthropic's Messages API, streamed."""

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
    blocks = [
        block for message in body["messages"] for block in message["content"] if isinstance(block, dict)
    ]
    return Turn(
        text=strings_in([body.get("system"), body["messages"]]),
        results=[strings_in(block.get("content")) for block in blocks if block["type"] == "tool_result"],
        tools=[tool["name"] for tool in body.get("tools", [])],
        model=body["model"],
        key=key,
    )


def events(turn, reply):
    match reply:
        case Shell(command):
            reply = Call(
                "Bash" if "Bash" in turn.tools else "bash", {"command": command, "description": "Run"}
            )
        case Answer(value):
            structured = "StructuredOutput" in turn.tools
            reply = Call("StructuredOutput", value) if structured else Say(json.dumps(value))
    if isinstance(reply, Say):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": reply.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": reply.name_in(turn), "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": turn.model}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


def _error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


REFUSALS = {
    "login": (401, {}, _error("authentication_error", "invalid x-api-key")),
    "outage": (529, {}, _error("overloaded_error", "Overloaded")),
    "quota": (
        429,
        {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": str(QUOTA_RESETS_AT),
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
            "retry-after": "3600",
        },
        _error("rate_limit_error", "This request would exceed your account's rate limit."),
    ),
}
