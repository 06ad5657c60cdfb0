"""Google's Gemini API, streamed."""

import json

from tests.scripted_model.script import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Answer,
    Call,
    Say,
    Shell,
    Turn,
    strings_in,
)


def turn(path, body, key):
    parts = [part for content in body["contents"] for part in content["parts"]]
    return Turn(
        text=strings_in([body.get("systemInstruction"), body["contents"]]),
        results=[
            strings_in(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part
        ],
        tools=[
            each["name"] for tool in body.get("tools", []) for each in tool.get("functionDeclarations", [])
        ],
        model=path.rpartition("/")[2].partition(":")[0],
        key=key,
    )


def events(turn, reply):
    match reply:
        case Shell(command):
            reply = Call("run_shell_command", {"command": command})
        case Answer(value):
            reply = Say(f"```json\n{json.dumps(value, indent=2)}\n```")
    if isinstance(reply, Say):
        part = {"text": reply.text}
    else:
        part = {"functionCall": {"name": reply.name_in(turn), "args": reply.arguments}}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {**usage, "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS},
            "modelVersion": turn.model,
        }
    ]


def _error(code, status, message, *details):
    return code, {}, {"error": {"code": code, "status": status, "message": message, "details": list(details)}}


_RPC = "type.googleapis.com/google.rpc"

REFUSALS = {
    "login": _error(
        400,
        "INVALID_ARGUMENT",
        "API key not valid. Please pass a valid API key.",
        {"@type": f"{_RPC}.ErrorInfo", "reason": "API_KEY_INVALID", "domain": "googleapis.com"},
    ),
    "outage": _error(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
    "quota": _error(
        429,
        "RESOURCE_EXHAUSTED",
        "You have exhausted your capacity on this model. Your quota will reset after 1h0m0s.",
        {"@type": f"{_RPC}.ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"},
        {"@type": f"{_RPC}.RetryInfo", "retryDelay": "3600s"},
    ),
}
