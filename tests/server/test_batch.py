"""Writes that wait for their transaction's end: no reader can tell, and none is lost."""

from contextlib import suppress

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from tests.server.interleaving import interleave
from workflow.models import HistoryEntry, Task, batch
from workflow.services.history import record
from workflow.services.locks import lock_task
from workflow.services.transactions import atomically


@pytest.fixture
def task_id(world):
    return world.call("task_create", goal="Plain.", labels=["old"]).id


def stored(task_id, field):
    return Task.objects.values_list(field, flat=True).get(pk=task_id)


def retitle(task, title):
    task.title = title
    record(task, "updated", "test", title)


def test_several_changes_are_one_statement_and_leave_other_columns_alone(task_id):
    @atomically
    def change():
        task = lock_task(task_id)
        Task.objects.filter(pk=task_id).update(goal="Changed beside.", review_summary="Beside.")
        task.labels.append("new")
        with CaptureQueriesContext(connection) as queries:
            for title in ("One", "Two", "Three"):
                retitle(task, title)
            task.title = "Never saved"
            assert stored(task_id, "title") == "Three"
        assert len(queries) == 2

    change()
    assert (stored(task_id, "labels"), stored(task_id, "review_summary")) == (["old", "new"], "Beside.")
    details = HistoryEntry.objects.filter(task=task_id).order_by("sequence").values_list("detail", flat=True)
    assert list(details) == ["", "One", "Two", "Three"]


def test_a_value_that_is_changed_back_is_written(task_id):
    @atomically
    def change():
        task = lock_task(task_id)
        for title in ("Other", "Plain."):
            retitle(task, title)
            assert stored(task_id, "title") == title

    change()


@pytest.mark.parametrize("inner", [atomically, transaction.atomic])
def test_a_savepoint_that_is_rolled_back_takes_only_its_own_writes(task_id, inner):
    def fail(task):
        task.review_summary = "Inner"
        batch.update(task)
        raise KeyError

    @atomically
    def change():
        task = lock_task(task_id)
        retitle(task, "Outer")
        with suppress(KeyError):
            inner(fail)(task)

    change()
    assert (stored(task_id, "title"), stored(task_id, "review_summary")) == ("Outer", None)


@pytest.mark.parametrize("text", ['"\\u0041" \\ %s \'; --', "null", "é 🛠 \u2028 \x7f \x01\t\r\n"])
def test_text_is_stored_as_it_was_given(task_id, text):
    task = lock_task(task_id)
    task.title, task.labels, task.merge = text, [text], text
    batch.update(task)
    assert [stored(task_id, field) for field in ("title", "labels", "merge")] == [text, [text], text]


def test_any_number_of_topics_is_sent(task_id):
    @atomically
    def change():
        retitle(lock_task(task_id), "Heard")
        for number in range(2000):
            batch.notify(f"task:{number}")

    change()
    assert stored(task_id, "title") == "Heard"


def test_the_clock_is_read_after_the_wait_for_a_lock(committed_world):
    task_id, held_until = committed_world.call("task_create", goal="Plain.").id, []

    @atomically
    def lock():
        lock_task(task_id)
        return batch.now()

    got_at = interleave(lambda: lock_task(task_id), lock, then=lambda: held_until.append(batch.now()))
    assert got_at > held_until[0]
