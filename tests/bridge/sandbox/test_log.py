import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.supervision.lines import Lines
from bridge.supervision.log import AttemptLog
from bridge.supervision.masking import Secrets
from tests.bridge.sandbox.machine import output_of, write
from tests.harness.waiting import until
from workflow.protocol import limits


@pytest.fixture
def events():
    return []


@pytest.fixture
def log(tmp_path, events):
    return AttemptLog(tmp_path, events.append, Secrets(["hunter2-é-hunter3"]))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("ab", min_size=6, max_size=8), max_size=4), st.lists(st.text("ab", max_size=9)))
def test_masking_does_not_depend_on_how_writes_are_split(values, parts):
    secrets, shown, held = Secrets(values), b"", b""
    for part in parts:
        safe, held = secrets.mask_part(held + part.encode())
        shown += safe
        assert len(held) < 8
    assert (shown + secrets.mask_bytes(held)).decode() == secrets.mask("".join(parts))
    assert not any(value.encode() in shown for value in values)


def test_a_secret_written_byte_by_byte_is_masked_everywhere(log, events):
    with log.stream("check:a/b") as stream:
        for byte in "ü hunter2-é-hunter3 hunt".encode():
            stream.write(bytes([byte]))
    kept = stream.path.read_bytes()
    assert "".join(e.text for e in events) == stream.excerpt() == kept.decode() == "ü [masked] hunt"
    assert stream.digest == "sha256:" + hashlib.sha256(kept).hexdigest()


def test_secrets_are_masked_inside_json_and_line_by_line():
    key = 'first "line"\nsecond line'
    assert (
        Secrets([key]).mask(json.dumps({"k": key}) + " second line\r\n") == '{"k": "[masked]"} [masked]\r\n'
    )


def test_gathered_lines_arrive_without_further_output(log, events):
    with log.stream("agent") as stream:
        for _ in range(1000):
            stream.write("line\n")
        until(lambda: sum(len(event.text) for event in events) == 5000, "every line to be sent")
    assert len(events) < 500


def test_long_output_is_sent_as_head_and_tail_and_kept_whole(log, events):
    data = b"first\n" + b"\xff\x00 " * limits.MIB + b"\nlast"
    with log.stream("agent") as stream:
        stream.write(data)
    cut = len(data) - limits.LOG_HEAD_BYTES - limits.LOG_TAIL_BYTES
    sent = "".join(event.text for event in events)
    assert f"\n[{cut} bytes cut]\n" in sent
    assert all(text.startswith("first") and text.endswith("last") for text in (sent, stream.excerpt()))
    assert stream.path.read_bytes() == data


def test_lines_are_whole_and_bounded():
    taken = []
    lines = Lines(taken.append, limit=5)
    for part in (b"on", b"e\n\ntoo lo", b"ng\nend"):
        lines(part)
    lines.flush()
    assert taken == [b"one", b"too l", b"end"]


@pytest.mark.parametrize(
    "saved",
    [
        "TOKEN=swordfish\nDEBUG=1\n",
        "\ufeffTOKEN=swordfish\r\n\r\nDEBUG=1\r\n",
        "export TOKEN='swordfish' # ours\n",
        "DATABASE_URL=postgres://shop:swordfish@localhost/shop\n",
        '{"auth": [{"token": "swordfish"}]}',
        "token: swordfish\n",
        "swordfish\n",
    ],
)
def test_values_of_copied_files_are_masked(machine, saved):
    write(machine.repository, {".env": saved})
    confinement = machine.confine(copied=[machine.repository / ".env"])
    assert output_of(confinement, "printf sword; echo fish 1 passed") == "[masked] 1 passed\n"
    assert confinement.log.mask("I used swordfish.") == "I used [masked]."


def test_only_allowed_variables_get_through_and_their_secrets_are_masked(any_machine):
    shell = {
        "DATABASE_URL": "postgres://stray",
        "AWS_SECRET_ACCESS_KEY": "stray",
        "ANTHROPIC_API_KEY": "stray",
        "SSH_AUTH_SOCK": "stray",
        "NPM_TOKEN": "stray",
        "SHOP_KEY": "swordfish",
        "https_proxy": "http://me:proxy-password@localhost:1",
        "PIP_INDEX_URL": "http://localhost:1/simple",
    }
    output_of(any_machine.confine(shell=shell, allowed=["SHOP_KEY"]), "env")
    assert "stray" not in any_machine.logged
    assert {
        "SHOP_KEY=[masked]",
        "https_proxy=http://me:[masked]@localhost:1",
        "PIP_INDEX_URL=http://localhost:1/simple",
    } <= set(any_machine.logged.splitlines())


def test_a_password_is_masked_even_if_other_values_of_its_length_are_not(machine):
    write(machine.repository, {".env": "DB_PASS=4711\nPORT=3000\n"})
    assert (
        output_of(machine.confine(copied=[machine.repository / ".env"]), "echo 4711 3000")
        == "[masked] 3000\n"
    )
