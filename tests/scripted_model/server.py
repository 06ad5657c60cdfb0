"""The scripted model's HTTP server."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import zstandard

from tests.scripted_model import anthropic, google, openai
from tests.scripted_model.script import Refuse, Say

_APIS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}


class LoopbackServer(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class JsonHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(ConnectionError):  # A CLI that was stopped.
            super().handle()

    def body(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Content-Encoding"] == "zstd":  # Codex, on a subscription.
            return zstandard.ZstdDecompressor().decompressobj().decompress(data)
        return data

    def send_json(self, status, value, headers=None):
        self.send_text(status, json.dumps(value), {"Content-Type": "application/json", **(headers or {})})

    def send_text(self, status, text, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class ScriptedModel(LoopbackServer):
    """Answers each request with `script(turn)`, on a port of its own. `turns` keeps the requests."""

    def __init__(self, script):
        super().__init__(_Handler)
        self.script = script
        self.turns = []

    def reply_to(self, turn):
        self.turns.append(turn)
        return self.script(turn)


class _Handler(JsonHandler):
    def do_POST(self):
        path, raw = urlsplit(self.path).path, self.body()
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            return self.send_error(404)
        key = self.headers["x-api-key"] or self.headers["x-goog-api-key"] or self.headers["Authorization"]
        turn = api.turn(path, json.loads(raw), (key or "").removeprefix("Bearer "))
        # A request without tools is the CLI's own errand, such as naming the session.
        reply = self.server.reply_to(turn) if turn.tools else Say("Scripted")
        if isinstance(reply, Refuse):
            status, headers, body = api.REFUSALS[reply.why]
            return self.send_json(status, body, headers)
        stream = "".join(map(_server_sent, api.events(turn, reply)))
        return self.send_text(200, stream, {"Content-Type": "text/event-stream"})

    def do_GET(self):
        # Codex tries a WebSocket first, and takes this status as the word to use plain HTTP.
        self.send_error(426 if self.headers["Upgrade"] else 404)


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
