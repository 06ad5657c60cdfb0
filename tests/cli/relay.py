"""A TCP relay in front of the shared stack, so that one command can lose the server while no other does."""

import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, stack, lose_reply_to=None):
        super().__init__(("127.0.0.1", 0), None)
        self.env = {"HEYAIRA_URL": f"http://127.0.0.1:{self.server_address[1]}", "HEYAIRA_TOKEN": stack.token}
        self._target = ("127.0.0.1", urlsplit(stack.url).port)
        self._lose_reply_to = lose_reply_to
        self._is_cut = False
        self._callers = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def cut(self):
        self._is_cut = True
        for caller in self._callers:
            with suppress(OSError):
                caller.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self._is_cut = False

    def finish_request(self, caller, _):
        self._callers.append(caller)
        lose_reply = False
        with suppress(OSError), socket.create_connection(self._target) as server:
            while not self._is_cut:
                source = select.select([caller, server], [], [])[0][0]
                if not (data := source.recv(65536)) or (source is server and lose_reply):
                    return
                if self._lose_reply_to and data.startswith(self._lose_reply_to):
                    lose_reply, self._lose_reply_to = True, None
                (server if source is caller else caller).sendall(data)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
