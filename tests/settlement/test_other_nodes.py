"""An enrolled node in a home of its own. Synthetic agents."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness.agents import FIXES, by_attempt, then
from tests.harness.nodes import Node
from tests.settlement.traces import HALF, kept

# A file system of 48 MiB for the Bridge's state, seen by that Bridge alone.
ON_A_SMALL_DISK = [
    "unshare",
    "-rm",
    "sh",
    "-c",
    'mount -t tmpfs -o size=48m tmpfs "$HEYAIRA_HOME/bridge" && exec "$@"',
    "-",
]


@pytest.fixture
def cleanup():
    with ExitStack() as cleanup:
        yield cleanup


def test_a_node_without_redis_works_stops_and_is_revoked_over_http(fragile, gate, cleanup):
    node = Node(fragile, "far", then(HALF, gate.command, FIXES))
    credentials = node.home / "node.json"
    credentials.write_text(
        json.dumps(json.loads(credentials.read_text()) | {"broker_url": f"redis+socket://{node.home}/none"})
    )
    node.start(cleanup)
    cancelled = node.run()
    gate.reached()
    waiting = node.run()
    assert waiting.reaches("queued").attempts[0].started_at is None
    assert node.repository.read(kept(cancelled.act("cancel")), "half.txt") == "half"
    gate.reached(2)
    gate.open()
    assert waiting.wait().phase == "done"
    assert "Redis is out of reach" in (node.home / "log").read_text()

    fragile.post("nodes/far/revoke")
    assert node.process.wait(timeout=120) == 2
    assert "Traceback" not in (node.home / "log").read_text()


def test_a_full_disk_blocks_with_that_cause_and_corrupts_nothing(fragile, gate, cleanup, tmp_path):
    (tmp_path / "bridge").mkdir()
    trial = ["env", f"HEYAIRA_HOME={tmp_path}", *ON_A_SMALL_DISK, "true"]
    if subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("this machine cannot mount a small file system without root")
    first = then(HALF, gate.command, "echo more > more.txt")
    node = Node(fragile, "small", by_attempt(first, then("test -f half.txt", FIXES)))
    node.start(cleanup, *ON_A_SMALL_DISK)
    under_way = node.run()
    gate.reached()

    filler = Path(f"/proc/{node.process.pid}/root{node.home}/bridge/filler")
    with pytest.raises(OSError, match="No space left"):
        filler.write_bytes(bytes(49 * 2**20))
    gate.open()
    assert under_way.wait().reason == "disk_full"
    assert (node.run().wait().reason, gate.arrivals) == ("disk_full", 1)

    filler.unlink()
    assert node.repository.read(kept(under_way), "half.txt") == "half"
    assert under_way.act("retry").wait().phase == "done"
    assert node.repository.read(under_way.candidate.sha, "half.txt") == "half"
    node.repository.git("fsck", "--strict")
    assert node.process.poll() is None
