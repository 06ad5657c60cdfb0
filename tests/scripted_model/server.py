"""The scripted model's HTTP server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.scripted_model import anthropic, google, openai
from tests.scripted_model.script import Refuse, Say

_APIS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request with `script(turn)`, on a loopback port of its own. `turns` keeps the requests."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.turns = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reply_to(self, turn):
        self.turns.append(turn)
        return self.script(turn)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        path = urlsplit(self.path).path
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            return self.send_error(404)
        key = self.headers["x-api-key"] or self.headers["x-goog-api-key"] or self.headers["Authorization"]
        turn = api.turn(path, json.loads(raw), (key or "").removeprefix("Bearer "))
        # A request without tools is the CLI's own errand, such as naming the session.
        reply = self.server.reply_to(turn) if turn.tools else Say("Scripted")
        if isinstance(reply, Refuse):
            status, headers, body = api.REFUSALS[reply.why]
            return self._send(status, {"Content-Type": "application/json", **headers}, json.dumps(body))
        stream = "".join(map(_server_sent, api.events(turn, reply)))
        return self._send(200, {"Content-Type": "text/event-stream"}, stream)

    def do_GET(self):
        # Codex tries a WebSocket first, and takes this status as the word to use plain HTTP.
        self.send_error(426 if self.headers["Upgrade"] else 404)

    def _send(self, status, headers, text):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
