"""The HTTP between Bridge and server. It changes no byte: it only holds calls back, or drops replies."""

import threading
from collections import Counter

from perf.faults.network import Network


class Wire(Network):
    def __init__(self, upstream):
        self.doubling = False
        self.calls = Counter()
        self.verdict_sent, self.verdicts_pass = threading.Event(), threading.Event()
        self.mend()
        super().__init__(upstream, seed=0)

    def mend(self):
        self.doubling = False
        self.verdicts_pass.set()

    def hold_verdicts(self):
        self.verdict_sent.clear()
        self.verdicts_pass.clear()

    def mishap_for(self, path, body):
        if b'"verdict":{' in body:
            self.verdict_sent.set()
            self.verdicts_pass.wait()
        if self.doubling and path.endswith(("/claim", "/events")):
            # The server has taken the call. With no reply, the Bridge sends it again.
            self.calls[path, body] += 1
            return "reply dropped" if self.calls[path, body] % 2 else None
        return None

    def __exit__(self, *_):
        self.mend()
        self.shutdown()
        self.server_close()
