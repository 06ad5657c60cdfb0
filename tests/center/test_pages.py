import json
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.center.reading import HTMX, loads, text_of, with_pieces
from tests.center.showroom import finish_verdict, finish_work
from tests.server.factories import NodeFactory
from tests.server.world import World
from workflow.models import NodeJob
from workflow.protocol import events as e
from workflow.protocol import limits
from workflow.protocol.access import Role
from workflow.protocol.jobs import JobFailed, JobResult
from workflow.services.node_jobs import finish_job

FORM = {"goal": "Add up.", "criterion_kind": "command", "criterion_text": "true"}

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


def test_home_puts_first_what_needs_the_operator(client, room):
    assert 'heyaira run "' in text_of(client.get("/"))
    asking = room.start("Oldest")
    finish_work(room.claim(), question="Which currency?")
    room.accepted("Refunds", labels=["billing"])
    for number in range(limits.GROUP_ROWS + 30):
        room.call("task_create", goal=f"Chore {number}")

    home = text_of(client.get("/"))
    assert re.search(
        f"Needs you 1 #{asking} Oldest Question Which currency.*Answer Queued 25\\+.*Finished 1", home
    )
    assert re.search(r"4 of 4 criteria passed shop claude snapshot v1 \w{7}", home)
    first = client.get("/?group=queued")
    older = re.search(r'href="([^"]*)">Older', first.text)[1].replace("&amp;", "&")
    assert (first.text.count("Chore "), client.get(older).text.count("Chore ")) == (50, 5)
    for query in ({"search": "REFUND", "label": "billing"}, {"phase": "done", "workspace": "shop"}):
        assert client.get("/", query).text.count('class="row"') == 1
    assert client.get("/?search=chor").text.count('class="row"') == 50
    assert "No task matches" in client.get("/?search=nothing").text


def test_home_shows_an_old_task_that_has_just_ended(client, room):
    old = [room.call("task_create", goal=f"Old and {status}").id for status in ("done", "blocked")]
    for status in ("done", "blocked") * (limits.GROUP_ROWS + 1):
        room.act("update", room.call("task_create", goal="Chore").id, status=status)
    for task_id, status in zip(old, ("done", "blocked"), strict=True):
        room.act("update", task_id, status=status)
    assert re.search(
        r"Needs you 25\+ Show all #\d+ Old and bl.*Show all #\d+ Old and do", text_of(client.get("/"))
    )


def test_a_failed_merge_needs_the_operator_until_it_is_given_up(client, room):
    task_id = room.accepted("Refunds")
    assert client.post(f"/tasks/{task_id}/merge/dismiss").status_code == 409
    room.act("merge", task_id)
    job = NodeJob.objects.get(kind="merge")
    failure = e.Failure(reason="dependency_conflict", detail="It conflicts in a.py.")
    finish_job(room.node, job.pk, JobResult(result=JobFailed(failure=failure)))
    for query in ("", "?group=needs_you", "?group=needs_you&search=refunds"):
        assert re.search("Needs you 1.*Merge failed It conflicts in a.py", text_of(client.get(f"/{query}")))
    client.post(f"/tasks/{task_id}/merge/dismiss")
    assert "Finished 1" in text_of(client.get("/"))
    assert room.act("history", task_id).entries[-1].kind == "merge_dismissed"


def test_a_fleet_comes_in_pages_and_any_node_can_be_reached(client, room):
    report = room.node.report
    for number in range(limits.NODES_AT_ONCE + 10):
        own = report | {"workspaces": [report["workspaces"][0] | {"name": f"w{number}"}]}
        room.project.nodes.add(NodeFactory(name=f"a{number:02}", report=own))
    first = room.call("project_overview")
    rest = room.call("project_overview", cursor=first.next)
    assert (len(first.nodes), len(rest.nodes), rest.next) == (limits.NODES_AT_ONCE, 11, None)
    for narrowed in ({"node": "a59"}, {"workspace": "w59"}):
        assert [node.name for node in room.call("project_overview", **narrowed).nodes] == ["a59"]

    more = re.search(r'href="([^"]*)">More nodes', client.get("/nodes").text)[1].replace("&amp;", "&")
    assert [client.get(path).text.count('class="card"') for path in (more, "/nodes?search=A59")] == [11, 1]
    assert '<input name="place"' in client.get("/tasks/new").text
    assert room.get(room.start("Far", dispatch={"workspace": "w59", "worker": "claude"})).node == "a59"
    assert "and others" in client.post("/tasks/new", FORM | {"place": "nowhere/w1"}).text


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
    assert re.search(r"History 62 .* 111 .*title First Earlier Times", text_of(latest))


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
