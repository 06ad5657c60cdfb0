"""Logs and diffs of any size open in bounded pieces, and the pieces add up to the whole."""

import re
from html import unescape

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.center.reading import HTMX, loads, text_of, with_pieces
from tests.center.showroom import finish_verdict, finish_work
from workflow.center.task.log_pieces import piece_after
from workflow.center.task.patches import highlighted, lines_of
from workflow.protocol import events as e
from workflow.protocol import limits
from workflow.protocol.terminal import plain
from workflow.selectors.output import Chunks


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(["a", "é", "\n", "\r", "\x1b[3", "1m", "b\nc"]), min_size=1, max_size=20))
def test_a_growing_log_reads_the_same_wherever_its_chunks_end(parts):
    shown, chunk, skip = "", 0, 0
    for written in range(1, len(parts) + 1):
        piece = piece_after(Chunks(dict(list(enumerate(parts))[chunk:written]), more=False), skip)
        shown, chunk, skip = shown + piece.lines, piece.chunk, piece.skip
    assert shown + piece.unfinished == plain("".join(parts))


def test_a_long_log_opens_at_its_end_and_reads_whole_from_its_start(client, room):
    task_id = room.start("Chatty")
    log = "".join(f"line {number} {'.' * (number % 90)}\n" for number in range(3000))
    room.claim().start().send(
        *(e.Log(stream="agent", text=log[at : at + 9001]) for at in range(0, len(log), 9001))
    )

    def lines_in(piece):
        return unescape("".join(re.findall("<samp>(.*?)</samp>", piece.text, re.S)))

    _, end = with_pieces(client, f"/tasks/{task_id}/log")
    assert lines_in(end).splitlines() == log.splitlines()[-limits.PIECE_LINES :]
    assert "Read it from the start" in end.text

    _, *pieces = with_pieces(client, f"/tasks/{task_id}/log?start")
    while more := loads(pieces[-1], "intersect"):
        pieces.append(client.get(more[0], headers=HTMX))
    assert "".join(map(lines_in, pieces)) == log
    assert max(lines_in(piece).count("\n") for piece in pieces) == limits.PIECE_LINES


def test_a_large_diff_comes_a_few_files_and_lines_at_a_time(client, room):
    task_id = room.start("Wide")
    long = "@@ -0,0 +1,1000 @@\n" + "".join(f"+value_{number} = 1\n" for number in range(1, 1001))
    files = [e.FileDiff(path=f"f{n}.txt", status="added", patch="@@ -0,0 +1 @@\n+x\n") for n in range(100)]
    finish_work(
        room.claim(), files=[*files, e.FileDiff(path="long.py", status="added", patch=long, guarded=True)]
    )

    page, *pieces = with_pieces(client, f"/tasks/{task_id}/diff")
    assert "101 files changed" in text_of(page)
    while more := loads(pieces[-1], "intersect"):
        pieces.append(client.get(more[0], headers=HTMX))
    names = [re.findall('class="mono path">(.*?)<', piece.text) for piece in pieces]
    assert [name for some in names for name in some] == [*(file.path for file in files), "long.py"]
    assert len(pieces) == 3
    assert (
        "guarded" in pieces[-1].text and "value_399" in pieces[-1].text and "value_400" not in pieces[-1].text
    )
    rest = client.get(unescape(re.search('<button[^>]*hx-get="([^"]*)"', pieces[-1].text)[1]))
    assert text_of(rest).startswith("value_400 = 1")

    _, cited = with_pieces(client, f"/tasks/{task_id}/diff?path=long.py&first=900&last=901")
    assert re.findall(r'cited" data-old="" data-new="(\d+)"', cited.text) == ["900", "901"]


def test_evidence_outside_the_diff_still_shows_its_lines(client, room):
    task_id = room.start("Refunds")
    finish_work(room.claim())
    finish_verdict(room.claim(), path="docs/a & b#.md")
    link = unescape(re.search(r'href="([^"]*first=9[^"]*)"', client.get(f"/tasks/{task_id}").text)[1])
    assert "cited lines 9–14 of docs/a & b#.md parts = [cents" in text_of(client.get(link))


def test_lines_keep_their_numbers_and_lose_them_after_a_cut():
    patch = "diff --git a/x b/x\nold mode 100644\n--- a/x\n+++ b/x\n"
    patch += "@@ -7,2 +9,2 @@\n same\r\n--- a\n+++ b\n[cut]\n+z\n"
    assert [(line.kind, line.old, line.new, line.text) for line in lines_of(patch)] == [
        ("note", None, None, "old mode 100644"),
        ("note", None, None, "@@ -7,2 +9,2 @@"),
        ("same", 7, 9, "same"),
        ("removed", 8, None, "-- a"),
        ("added", None, 10, "++ b"),
        ("note", None, None, "[cut]"),
        ("added", None, None, "z"),
    ]


def test_code_is_coloured_line_by_line():
    lines = highlighted("a.py", lines_of('@@ -0,0 +1,4 @@\n+\n+def f(): """<b>\n+"""\n+\n'))
    assert [re.sub("<[^>]*>", "", line.text) for line in lines[1:]] == [
        "",
        'def f(): """&lt;b&gt;',
        '"""',
        "",
    ]
    assert '<span class="k">def</span>' in lines[2].text
