"""An unreliable way from the node to its server: calls and replies are dropped, doubled and delayed."""

import random
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

MISHAPS = {None: 88, "request dropped": 3, "reply dropped": 3, "doubled": 3, "delayed": 3}
_PASSED_ON = ("authorization", "content-type", "heyaira-protocol")


class Network(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream: str, seed: int) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.upstream = upstream
        self.reliable = True
        self.mishaps: Counter[str | None] = Counter()
        self.random = random.Random(seed)
        self.pool = urllib3.PoolManager(maxsize=16, retries=False, timeout=60)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def mishap_for(self, path: str, body: bytes) -> str | None:
        return None if self.reliable else self.random.choices([*MISHAPS], [*MISHAPS.values()])[0]

    def handle_error(self, request, client_address) -> None:
        """One end was killed, and the other sees a broken connection."""


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Network

    def do_POST(self) -> None:
        network = self.server
        url, body = network.upstream + self.path, self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name: value for name, value in self.headers.items() if name.lower() in _PASSED_ON}
        mishap = network.mishap_for(self.path, body)
        network.mishaps[mishap] += 1

        def send() -> urllib3.BaseHTTPResponse:
            return network.pool.request("POST", url, body=body, headers=headers)

        def send_again() -> None:
            with suppress(urllib3.exceptions.HTTPError):
                send()

        if mishap == "doubled":  # The copy races the original, or arrives long after it.
            threading.Timer(network.random.choice([0, 0.05, 0.5, 3]), send_again).start()
        reply = None if mishap == "request dropped" else send()
        if mishap == "delayed":
            time.sleep(network.random.uniform(0.1, 2))
        if reply is None or mishap == "reply dropped":
            self.close_connection = True
            return
        self.send_response(reply.status)
        self.send_header("Content-Length", str(len(reply.data)))
        self.end_headers()
        self.wfile.write(reply.data)

    def log_message(self, *_) -> None:
        pass
