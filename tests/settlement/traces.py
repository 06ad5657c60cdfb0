"""What an agent leaves behind: half of its work, and processes."""

import psutil

from tests.harness.agents import writes
from tests.harness.waiting import until

HALF = writes("half.txt", "half\n")


def kept(task):
    return until(lambda: task.refresh().attempts[0].commit, "the kept work")


def agents_at(gate):
    port = f"/dev/tcp/127.0.0.1/{gate.server_address[1]}"
    processes = psutil.process_iter(["cmdline"])
    return [each for each in processes if any(port in word for word in each.info["cmdline"] or ())]
