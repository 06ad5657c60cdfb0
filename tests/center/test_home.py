import re

from django.http import QueryDict

from tests.center.reading import text_of
from tests.center.showroom import finish_work
from workflow.center import board
from workflow.models import Node, NodeJob
from workflow.protocol import events as e
from workflow.protocol import limits
from workflow.protocol.jobs import JobFailed, JobResult
from workflow.services.node_jobs import finish_job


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


def test_a_live_home_rereads_only_rows_that_changed_or_wait(room, django_assert_num_queries):
    chore = room.call("task_create", goal="A chore").id
    source = board.source(room.owner, QueryDict())
    before = source.render()
    with django_assert_num_queries(1):
        assert source.render() == before

    room.act("update", chore, title="Renamed")
    room.start("Waits")
    assert re.search("Waits.*free slot.*Renamed", str(source.render()), re.S)
    Node.objects.update(last_seen_at=None)
    assert "to come online" in str(source.render())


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
