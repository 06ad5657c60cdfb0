"""Every way of learning how a task ended, attached to it while it is still under way."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3


class Receiver(ThreadingHTTPServer):
    """A webhook's other end."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.server.deliveries.append((dict(self.headers), body))
            self.send_response(204)
            self.end_headers()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        self.deliveries = []
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def about(self, task):
        payloads = [json.loads(body) for _, body in self.deliveries]
        return [payload for payload in payloads if payload["data"]["id"] == task.id]


class Readers:
    """Each attribute is a future of what one reader got."""

    def __init__(self, stack, task_id):
        self._stack, self._id = stack, task_id
        pool = ThreadPoolExecutor(4)
        self.wait = pool.submit(stack.cli, "wait", task_id, "--json", exits=None)
        self.rest = pool.submit(self._until_rest, lambda: stack.get(f"tasks/{task_id}/wait"))
        self.mcp = pool.submit(self._until_rest, self._task_wait)
        self.stream = pool.submit(self._events)
        pool.shutdown(wait=False)

    @staticmethod
    def _until_rest(ask):
        while not (task := ask())["at_rest"]:
            pass
        return task

    def _task_wait(self):
        call = {"name": "task_wait", "arguments": {"task_id": self._id}}
        reply = urllib3.request(
            "POST",
            f"{self._stack.url}/mcp",
            timeout=120,
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={
                "Authorization": f"Bearer {self._stack.token}",
                "Accept": "application/json, text/event-stream",
            },
        )
        return reply.json()["result"]["structuredContent"]

    def _events(self):
        lines = self._stack.request("GET", f"tasks/{self._id}/stream").data.decode().splitlines()
        return [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]
