"""Holding an agent or a check at a known point. It is a loopback port, which the sandbox lets through."""

import socketserver
import threading

from tests.harness.waiting import until


class Gate(socketserver.ThreadingTCPServer):
    """`command` waits until the gate is open, then exits 0. `arrivals` counts its runs."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.command = f"bash -c 'read -r _ < /dev/tcp/127.0.0.1/{self.server_address[1]}'"
        self._arrived = []
        self._open = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    @property
    def arrivals(self):
        return len(self._arrived)

    def reached(self, times=1):
        until(lambda: self.arrivals >= times, "a command to reach the gate")

    def open(self):
        self._open.set()

    def finish_request(self, request, client_address):
        self._arrived.append(client_address)
        self._open.wait()
        request.sendall(b"\n")

    def handle_error(self, request, client_address):
        """The command was ended while it waited."""

    def __exit__(self, *_):
        self.open()
        self.shutdown()
        self.server_close()
