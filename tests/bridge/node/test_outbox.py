import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bridge.attempts.outbox import Outbox
from bridge.daemon.courier import deliver
from bridge.daemon.threads import spawn
from bridge.link import Link
from bridge.supervision.stop import Stop
from tests.bridge.node.assignments import assignment
from tests.harness.waiting import until
from workflow.protocol import limits
from workflow.protocol.events import Ended, KeptWork, Log

WORK = KeptWork(commit="a" * 40, tree="b" * 40, changed=True)


class ScriptedServer(BaseHTTPRequestHandler):
    """Gives the scripted replies first (None hangs up), then takes everything."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path.rpartition("/")[2], body))
        taken = {"sequence": body["events"][-1]["sequence"]} if "events" in body else {}
        if reply := self.server.script.pop(0) if self.server.script else (200, json.dumps(taken)):
            self.send_response(reply[0])
            self.end_headers()
            self.wfile.write(reply[1].encode())


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedServer) as server:
        server.calls, server.script = [], []
        server.link = Link(f"http://127.0.0.1:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def outbox(tmp_path):
    return Outbox.begin(tmp_path, assignment())


def line(text="é\u2028\r\n"):
    return Log(stream="agent", text=text)


def sequences(batch):
    return [json.loads(event)["sequence"] for event in batch]


def test_a_crash_at_any_byte_leaves_whole_events_in_order(outbox, tmp_path):
    header = outbox.path.stat().st_size
    outbox.append(line())
    outbox.begin_work("c" * 40)
    outbox.append(line())
    whole = outbox.path.read_bytes()
    for size in range(header - 2, len(whole) + 1):
        outbox.path.write_bytes(whole[:size])
        reopened = Outbox.reopen(outbox.path)
        if size < header:
            assert reopened is None
            continue
        reopened.append(Ended())
        events = whole[: whole.rfind(b"\n", 0, size)].count(b'"sequence"')
        assert sequences(Outbox.reopen(outbox.path).next_batch()) == list(range(1, events + 2))
    assert reopened.began.start == "c" * 40


def test_nothing_follows_the_end(outbox):
    outbox.append(Ended())
    outbox.append(line())
    assert sequences(outbox.next_batch()) == [1]


def test_events_that_the_disk_refuses_are_still_sent_and_written_later(server, tmp_path):
    outbox = Outbox.begin(tmp_path / "not yet", assignment())
    outbox.append(Ended())
    with pytest.raises(OSError):
        outbox.sync()
    deliver(outbox, server.link, Stop().request)
    assert [body["events"][0]["body"]["kind"] for _, body in server.calls] == ["ended"]
    outbox.path.parent.mkdir()
    outbox.sync()
    assert Outbox.reopen(outbox.path).ended


def test_a_backlog_goes_in_order_in_bounded_batches(server, outbox):
    for _ in range(100):
        outbox.append(line("x" * limits.LOG_CHUNK_BYTES))
    outbox.append(Ended())
    deliver(outbox, server.link, Stop().request)
    assert [event["sequence"] for _, body in server.calls for event in body["events"]] == list(range(1, 102))
    assert len(server.calls) == 4


def test_only_the_servers_own_word_is_final(server, outbox):
    turned_away = (401, '{"code": "not_authenticated", "message": "No."}')
    server.script = [None, (503, ""), (404, "<html>proxy</html>"), (200, "<html>portal</html>"), turned_away]
    outbox.append(Ended())
    deliver(outbox, server.link, Stop().request)
    assert server.calls == [server.calls[0]] * 6


@pytest.mark.parametrize("replies", [[(400, '{"code": "bad_input", "message": "No."}')], [(500, "")] * 3])
def test_an_event_refused_for_good_stops_the_attempt_and_names_its_work(server, outbox, replies, monkeypatch):
    monkeypatch.setattr(limits, "NODE_CALL_FAULTS", 3)
    server.script, stop = list(replies), Stop()
    outbox.append(line())
    courier = spawn("courier", lambda: deliver(outbox, server.link, stop.request))
    until(lambda: stop.failure)
    outbox.append(Ended(failure=stop.failure, work=WORK))
    courier.join()
    assert [name for name, _ in server.calls] == ["events"] * len(replies) + ["abandon"]
    assert server.calls[-1][1]["commit"] == WORK.commit
