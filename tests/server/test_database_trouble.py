"""Postgres restarts, goes back in time, picks a deadlock's victim, or refuses one row for good."""

from contextlib import ExitStack, closing

import psycopg
import pytest
from django.db import connection

from tests.server.interleaving import interleave
from tests.server.world import World
from workflow.models import Task, direct
from workflow.protocol import limits
from workflow.services import settle
from workflow.services.locks import lock_project, lock_task


def test_id_that_is_given_out_again_never_brings_back_an_old_contract_or_profile(transactional_db):
    """As after a restore, or a failover to a replica that lagged, under a server that keeps running."""
    for word in ("before", "after"):
        direct.rows("TRUNCATE workflow_project RESTART IDENTITY CASCADE")
        world = World()
        world.call("profile_save", name=word, runtime="claude")
        task = world.dispatch(criteria=[{"command": f"make {word}"}])
        assert world.accept().assignment.contract.criteria[0].command == f"make {word}"
        assert (world.get(task).phase, world.get(task).profiles.worker.name) == ("done", word)


def test_first_call_after_a_restart_is_served(committed_world):
    connection.close()
    with ExitStack() as held:
        idle = [held.enter_context(connection.pool.connection()).info.backend_pid for _ in range(10)]
    parameters = connection.get_connection_params()
    with psycopg.connect(**parameters) as other:
        other.execute("SELECT pg_terminate_backend(pid) FROM unnest(%s::int[]) pid", [idle])
    assert committed_world.call("task_list").tasks == []


def test_prepared_statements_outlast_a_new_column(committed_world):
    world = committed_world
    world.dispatch(), world.dispatch(), world.accept()
    direct.rows("ALTER TABLE workflow_task ADD COLUMN later int")
    try:
        assert world.get(world.accept().assignment.contract.task).phase == "done"
    finally:
        direct.rows("ALTER TABLE workflow_task DROP COLUMN later")


def test_deadlocks_victim_is_run_again(committed_world):
    world = committed_world
    task = world.dispatch()

    def out_of_order():
        direct.rows("SET LOCAL deadlock_timeout = '1min'")
        lock_task(task)

    cancelled = interleave(
        out_of_order, lambda: world.act("cancel", task), lambda: lock_project(world.project.pk)
    )
    assert (cancelled.phase, cancelled.version) == ("cancelled", 2)


def test_process_that_falls_silent_loses_its_locks(committed_world, monkeypatch):
    world = committed_world
    task = world.dispatch()
    assert direct.rows("SHOW idle_in_transaction_session_timeout") == [("1min",)]
    monkeypatch.setattr(limits, "STALLED_TRANSACTION_SECONDS", 0.2)
    silent = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    with closing(silent):
        connection._configure_connection(silent)
        silent.execute("BEGIN; SELECT FROM workflow_task FOR UPDATE")
        assert world.act("cancel", task).phase == "cancelled"


def test_transactions_see_what_they_waited_for_whatever_the_servers_default(committed_world):
    world = committed_world
    task = world.dispatch()

    def cancel():
        direct.rows("SET default_transaction_isolation = 'repeatable read'")
        try:
            return world.act("cancel", task, version=2)
        finally:
            direct.rows("RESET default_transaction_isolation")

    assert interleave(lambda: world.act("update", task, title="Sums"), cancel).phase == "cancelled"


@pytest.mark.parametrize(("sqlstate", "phase"), [("54000", "blocked"), ("53100", "running")])
def test_only_an_outage_excuses_a_failing_settlement(world, monkeypatch, sqlstate, phase):
    """Django gives a row past one of Postgres' limits the same class of error as a full disk."""
    task = world.dispatch()
    world.claim().end()
    fail = f"DO $$ BEGIN RAISE SQLSTATE '{sqlstate}'; END $$"
    monkeypatch.setattr(settle, "settle_work", lambda *_: direct.rows(fail))
    for _ in range(limits.SETTLEMENT_TRIES):
        with pytest.raises(Exception, match=sqlstate) if phase == "running" else ExitStack():
            world.sweep()
    assert Task.objects.get(pk=task).phase == phase
