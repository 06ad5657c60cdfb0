import json
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.center.reading import HTMX, loads, text_of, with_pieces
from tests.center.showroom import finish_verdict, finish_work
from tests.server.world import World
from workflow.protocol import events as e
from workflow.protocol.access import Role

# With the session, the user and the roles; for a log or diff, with its first piece.
QUERIES = {
    "home": 8,
    "accepted": 9,
    "blocked": 13,
    "question": 13,
    "running": 11,
    "diff": 17,
    "log": 14,
    "contract": 9,
    "history": 9,
    "evidence": 17,
    "new": 5,
    "revise": 8,
    "plan": 6,
    "insights": 6,
    "nodes": 6,
    "profiles": 4,
    "settings": 7,
    "deliveries": 7,
}


def queries_of(client, paths):
    counts = {}
    for name, path in paths.items():
        with CaptureQueriesContext(connection) as queries:
            with_pieces(client, path)
        counts[name] = len(queries)
    return counts


def test_a_page_makes_the_same_queries_however_much_there_is(client, room):
    paths = room.furnish()
    assert queries_of(client, paths) == QUERIES
    for number in range(3):
        room.call("profile_save", name=f"careful-{number}", runtime="claude")
        room.call("token_create", name="more")
        room.member()
        room.start("Another")
        finish_work(room.claim(), question="Which?")
    room.start("Waits", after=[room.start("Queued")])
    assert queries_of(client, paths) == QUERIES


def test_only_members_see_and_only_operators_act(client, room):
    paths = room.furnish()
    client.force_login(room.member(Role.VIEWER).user)
    refused = {name for name, path in paths.items() if client.get(path).status_code == 403}
    assert refused == {"new", "revise", "deliveries"}
    for name in ("home", "question", "accepted", "nodes", "profiles"):
        assert "hx-post" not in client.get(paths[name]).text
    assert client.post(f"{paths['question']}/cancel").status_code == 403

    pieces = [url for name in ("log", "diff") for url in loads(client.get(paths[name]), "load")]
    client.force_login(World().owner.user)
    own = [path for path in paths.values() if re.search(r"/\d", path)]
    for path in [*own, *pieces, f"{paths['accepted']}/receipt", f"/nodes?project={room.project}"]:
        assert client.get(path).status_code == 404, path
    assert "Refunds" not in client.get("/").text


def test_an_odd_query_is_refused_in_words(client, room):
    task = f"/tasks/{room.accepted('Refunds')}"
    fields = {
        "/": "search cursor until group phase project label workspace plan",
        "/nodes": "search after",
        "/insights": "workspace project",
        "/profiles": "name after before",
        f"{task}/diff": "attempt against path first",
        f"{task}/diff/piece": "cursor offset path",
        f"{task}/log": "attempt stream",
        f"{task}/log/piece": "attempt",
        f"{task}/history": "cursor",
        f"{task}/contract": "revision",
    }
    for path, names in fields.items():
        for name in names.split():
            for value in ("\0", "9" * 30):
                assert client.get(path, {name: value}).status_code in (200, 400, 404)
    assert "group: Input should be" in text_of(client.get("/?group=nonsense"))


def test_the_words_of_users_and_agents_stay_text(client, room):
    attack = '<script>x</script>"><img src=y> [link](https://z.test) ![i](https://z.test) \x1b]8;;u\x07\u202e'
    criteria = [{"id": "tests", "command": attack}, {"description": attack}]
    task_id = room.start(attack, goal=attack, labels=[attack], criteria=criteria)
    file = e.FileDiff(path=f"{attack}.html", status="added", patch=f"@@ -0,0 +1 @@ {attack}\n+{attack}\n")
    finish_work(room.claim(), attack, files=[file], summary=attack)
    finish_verdict(room.claim(), attack, path=file.path, tests="fail")
    finish_work(room.claim(), attack, files=[file], question=attack)

    for tab in ("", "/diff", "/log", "/contract", "/history", None):
        responses = with_pieces(client, "/" if tab is None else f"/tasks/{task_id}{tab}")
        assert any("<script>x</script>" in text_of(response) for response in responses), tab
        for response in responses:
            assert not re.search(r'<script>x|<img src=y|(href|src)="https://z|[\x1b\u202e]', response.text), (
                tab
            )


def test_each_next_step_reaches_its_service(client, room):
    task_id = room.start("Refunds", limits={"max_work_attempts": 1})
    finish_work(room.claim())
    finish_verdict(room.claim(), tests="fail")
    path, version = f"/tasks/{task_id}", room.get(task_id).version
    assert 'name="attempts"' in client.get(path).text

    stale = client.post(f"{path}/retry", {"version": version + 1, "attempts": 2}, headers=HTMX)
    assert (stale.status_code, "Read it again first" in stale.text) == (409, True)
    fields = {"version": version, "attempts": 2, "note": "Round\r\ndown."}
    assert client.post(f"{path}/retry", fields, headers=HTMX).text == ""
    room.pin()
    run = room.claim()
    assert run.assignment.briefing.notes == ["Round\ndown."]
    assert "It changed: limits" in text_of(client.get(f"{path}/contract"))
    finish_work(run)
    finish_verdict(room.claim())

    assert re.search("Accepted: 4 of 4.*Earlier verdict.*assert 1002 == 1000", text_of(client.get(path)))
    assert json.loads(client.get(f"{path}/receipt").content) == room.act("receipt", task_id).envelope
    client.post(f"{path}/merge", {"into": "release"})
    assert room.get(task_id).merge.into == "release"

    plain = room.call("task_create", goal="A chore").id
    client.post(f"/tasks/{plain}/status", {"status": "done"})
    other = room.start("Other")
    assert client.post(f"/tasks/{other}/status", {"status": "done"}).status_code == 409
    client.post(f"/tasks/{other}/cancel")
    assert (room.get(plain).status, room.get(other).phase) == ("done", "cancelled")


def test_both_ends_of_a_long_history_are_one_click_away(client, room):
    task_id = room.call("task_create", goal="A chore").id
    for number in range(110):
        room.act("update", task_id, title=f"Title {number}")
    path = f"/tasks/{task_id}/history"
    latest = client.get(path + re.search(r'href="([^"]*)">Latest', client.get(path).text)[1])
    assert re.search(r"History 62 .* 111 .*title First ?Earlier Times", text_of(latest))


def test_insights_say_which_agent_does_better(client, room):
    room.accepted("One", "claude", corrected=True, cost=1.0)
    room.start("Two", "claude", limits={"max_work_attempts": 1})
    finish_work(room.claim(), cost=1.0)
    finish_verdict(room.claim(), tests="fail")
    room.accepted("Three", "codex", cost=0.42)
    room.accepted("Four", "gemini", corrected=True, cost=None)

    table = text_of(client.get("/insights?workspace=shop"))
    time = r"[\d.]+ m?s"
    codex, gemini = rf"codex 1 100% 100% {time} \$0.50 –", f"gemini 1 0% 100% {time} unknown –"
    assert re.search(rf"{codex} {gemini} claude 2 0% 50% {time} \$3.24 Attempts exhausted", table), table
    assert "Nothing to compare" in client.get("/insights?workspace=other").text
