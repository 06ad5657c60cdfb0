"""What Postgres refuses, whoever asks."""

import pytest
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction

FORBIDDEN = {
    "done without a receipt": "UPDATE workflow_task SET phase = 'done', status = 'done' WHERE id = {queued}",
    "done on another's receipt": "UPDATE workflow_task SET phase = 'done', status = 'done', receipt_id = "
    "(SELECT id FROM workflow_receipt) WHERE id = {queued}",
    "a status against the phase": "UPDATE workflow_task SET status = 'done' WHERE id = {queued}",
    "a workflow task made plain": "UPDATE workflow_task SET phase = NULL, terms = NULL WHERE id = {queued}",
    "a phase without criteria": "UPDATE workflow_task SET terms = jsonb_set(terms, '{{criteria}}', '[]') "
    "WHERE id = {queued}",
    "an unknown phase": "UPDATE workflow_task SET phase = 'settling' WHERE id = {queued}",
    "blocked without a reason": "UPDATE workflow_task SET phase = 'blocked', status = 'blocked' "
    "WHERE id = {queued}",
    "leaving done": "UPDATE workflow_task SET phase = 'ready', status = 'todo', receipt_id = NULL "
    "WHERE id = {done}",
    "leaving cancelled": "UPDATE workflow_task SET phase = 'ready', status = 'todo' WHERE id = {cancelled}",
    "a second live attempt": "UPDATE workflow_attempt SET task_id = {queued}, fence = 9 "
    "WHERE task_id = {other}",
    "a changed outcome": "UPDATE workflow_attempt SET outcome = 'no_change' WHERE task_id = {done}",
    "an outcome taken back": "UPDATE workflow_attempt SET outcome = NULL, completed_at = NULL "
    "WHERE task_id = {cancelled}",
    "a changed commit": "UPDATE workflow_attempt SET commit = 'abc' WHERE commit IS NOT NULL",
    "a changed contract": "UPDATE workflow_contract SET base = 'abc'",
    "a changed profile": "UPDATE workflow_profile SET name = 'other'",
    "a changed history": "UPDATE workflow_historyentry SET actor = 'other'",
    "a shortened history": "DELETE FROM workflow_historyentry",
    "a changed receipt": "UPDATE workflow_receipt SET digest = 'abc'",
    "a deleted receipt": "DELETE FROM workflow_receipt",
}


@pytest.mark.parametrize("statement", FORBIDDEN.values(), ids=FORBIDDEN)
def test_refused(world, statement):
    done = world.dispatch()
    world.accept()
    ids = {"done": done, "queued": world.dispatch(), "other": world.dispatch(), "cancelled": world.dispatch()}
    world.act("cancel", ids["cancelled"])
    with pytest.raises(DatabaseError) as refusal, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement.format(**ids))
    assert refusal.value.__cause__.sqlstate in (
        "23514",
        "23505",
        "P0001",
    )  # A check, a unique index, a trigger.


def test_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)
