"""What keeps reads and the database from growing with the work that has been done."""

import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from tests.server.factories import NodeFactory
from workflow import live
from workflow.models import Announcement, Delivery, IdempotencyKey, Task, TaskTally, TaskWords, Webhook
from workflow.protocol import events as e
from workflow.protocol import limits
from workflow.selectors import search as search_index
from workflow.selectors.backlog import nodes_by_state, tasks_by_phase
from workflow.services.retention import prune


def counted(world):
    assert +Counter(tasks_by_phase()) == Counter(
        Task.objects.exclude(phase=None).values_list("phase", flat=True)
    )
    return +Counter(world.call("project_overview").counts)


def test_counts_follow_every_change_and_survive_housekeeping(world):
    world.dispatch()
    world.accept()
    world.act("cancel", world.dispatch())
    world.act("update", world.call("task_create", goal="Plain.").id, status="blocked")
    for _ in range(2):
        world.call("task_create", goal="Plain.")
        assert counted(world) == Counter(Task.objects.values_list("status", flat=True))
        prune()
        assert counted(world) == Counter(Task.objects.values_list("status", flat=True))
    assert set(TaskTally.objects.values_list("writer", flat=True)) == {0}


def test_counting_waits_for_no_open_transaction(committed_world):
    world = committed_world
    first, second = (world.call("task_create", goal="Plain.").id for _ in range(2))

    def meanwhile():
        try:
            Task.objects.filter(pk=second).update(status="done")
            prune()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool, transaction.atomic():
        Task.objects.filter(pk=first).update(status="done")
        pool.submit(meanwhile).result(timeout=60)
    assert counted(world) == {"done": 2}


def test_old_keys_and_finished_deliveries_are_pruned(world):
    now, long_ago = timezone.now(), timezone.now() - timedelta(days=365)
    for key in ("old", "new"):
        task = world.call("task_create", goal="Plain.", idempotency_key=key).id
    IdempotencyKey.objects.filter(key="old").update(created_at=long_ago)
    about = {
        "announcement": Announcement.objects.create(task_id=task, sequence=99, payload={}),
        "webhook": Webhook.objects.create(project=world.project, kind="webhook", url="", secret=""),
    }

    def delivery(*tries, **fields):
        log = [{"at": at.isoformat(), "answer": "HTTP 500"} for at in tries]
        return Delivery.objects.create(log=log, **{"due_at": None} | about | fields).pk

    delivery(long_ago)
    delivery(long_ago, delivered_at=long_ago)
    kept = {delivery(long_ago, now), delivery(long_ago, due_at=now), delivery(now, delivered_at=now)}
    prune()
    assert set(Delivery.objects.values_list("pk", flat=True)) == kept
    assert list(IdempotencyKey.objects.values_list("key", flat=True)) == ["new"]


def test_log_pages_end_at_their_size_in_bytes_and_lose_nothing(world):
    task = world.dispatch()
    texts = [letter * (limits.PAGE_BYTES // 8) for letter in "àéîõüçñøå"]
    world.claim().start().send(*(e.Log(stream="agent", text=text) for text in texts))
    pages = [world.act("log", task)]
    while pages[-1].more:
        pages.append(world.act("log", task, cursor=pages[-1].next))
    assert [[chunk.text for chunk in page.chunks] for page in pages] == [texts[:4], texts[4:8], texts[8:]]
    assert len(world.act("log", task, max_bytes=2 * limits.PAGE_BYTES).chunks) == 8


def test_readers_share_a_read_only_if_it_has_not_begun():
    begun, go_on, answers = threading.Event(), threading.Event(), iter(range(9))

    def read():
        answer = next(answers)
        begun.set()
        go_on.wait(60)
        return answer

    async def story():
        early = [asyncio.create_task(live.shared("key", read)) for _ in range(3)]
        await asyncio.to_thread(begun.wait, 60)
        early.pop(0).cancel()
        late = asyncio.create_task(live.shared("key", read))
        await asyncio.sleep(0)
        go_on.set()
        return await asyncio.gather(*early, late)

    with ThreadPoolExecutor() as pool:
        assert pool.submit(asyncio.run, story()).result() == [0, 0, 1]


def test_search_finds_the_same_for_common_and_rare_words(world):
    goals = [
        *["Export 1e5 rows"] * 5,
        *["Import rows"] * 5,
        "Export the zeppelin",
        "Zeppelins",
        "Export imports",
    ]
    ids = [world.call("task_create", goal=goal).id for goal in goals]
    expected = {
        "1e5 exp": ids[:5],
        "zep": ids[10:12],
        "export zep": [ids[10]],
        "export import": [ids[12]],
        "rows zep": [],
    }
    for search, found in expected.items():
        assert [task.id for task in world.call("task_list", search=search).tasks] == found[::-1], search


def test_search_pages_through_stretches_of_the_index_without_a_gap(world, monkeypatch):
    monkeypatch.setattr(search_index, "_FIRST_STRETCH", 2)
    made = [
        world.call("task_create", goal="Zeppelin" if n % 3 else "Other", labels=["odd"] * (n % 2)).id
        for n in range(30)
    ]
    Task.objects.bulk_create(
        Task(project=world.project, created_by=world.owner.user, terms={"criteria": []}) for _ in range(200)
    )
    TaskWords.objects.bulk_create(TaskWords(task=task, vector="") for task in Task.objects.filter(words=None))
    for wanted, label in ((made[1::3] + made[2::3], None), (made[1::6] + made[5::6], "odd")):
        pages = [world.call("task_list", search="zep", label=label, limit=3)]
        while pages[-1].next:
            pages.append(world.call("task_list", search="zep", label=label, limit=3, cursor=pages[-1].next))
        assert [task.id for page in pages for task in page.tasks] == sorted(wanted, reverse=True)
        assert {len(page.tasks) for page in pages[:-1]} == {3}


def test_nodes_are_counted_by_when_they_were_last_heard(world):
    for seen in (timezone.now(), timezone.now() - timedelta(hours=1), None):
        NodeFactory(token_hash=str(seen), last_seen_at=seen)
    assert nodes_by_state() == {"online": 1, "offline": 2}
