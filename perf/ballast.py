"""Many finished tasks, made by copying a few in SQL. What only their own pages read is left empty."""

from contextlib import contextmanager

from django.db import connection, transaction

from workflow import models

_CONTRACT = "n + 1000000000"
_INDEXES = """
SELECT CASE WHEN conname IS NULL THEN format('DROP INDEX %s', indexrelid::regclass)
       ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END,
       CASE WHEN conname IS NULL THEN pg_get_indexdef(indexrelid)
       ELSE format('ALTER TABLE %s ADD CONSTRAINT %I ', indrelid::regclass, conname)
            || pg_get_constraintdef(pg_constraint.oid) END
FROM pg_index LEFT JOIN pg_constraint ON conindid = indexrelid
WHERE indrelid::regclass::text IN ('workflow_attemptevent', 'workflow_historyentry', 'workflow_taskwords')
"""


def _attempt(column):
    return f"md5(n::text || t.{column}::text)::uuid"


_COPIES = {
    models.Task: {
        "id": "n",
        "contract_id": _CONTRACT,
        "receipt_id": f"CASE WHEN t.receipt_id IS NOT NULL THEN {_CONTRACT} END",
        "candidate_id": _attempt("candidate_id"),
    },
    models.TaskWords: {},
    models.Contract: {"id": _CONTRACT, "content": "'{}'"},
    models.Attempt: {
        "id": _attempt("id"),
        "contract_id": _CONTRACT,
        "judges_id": _attempt("judges_id"),
        "claim_key": "NULL",
        "ending": "NULL",
    },
    models.Receipt: {"id": _CONTRACT, "attempt_id": _attempt("attempt_id"), "envelope": "'{}'"},
    models.HistoryEntry: {"id": None, "attempt_id": _attempt("attempt_id")},
    models.AttemptEvent: {"id": None, "attempt_id": _attempt("attempt_id")},
}


@contextmanager
def _indexed_afterwards(cursor):
    """Building an index of millions of rows is several times quicker than adding them one by one."""
    cursor.execute("SET LOCAL maintenance_work_mem = '512MB'; SET LOCAL work_mem = '256MB'")
    cursor.execute(_INDEXES)
    indexes = cursor.fetchall()
    for drop, _ in indexes:
        cursor.execute(drop)
    yield
    for _, create in indexes:
        cursor.execute(create)


def grow_to(total, originals):
    """`originals` are at rest, each with one contract. They are copied in turn."""
    first = models.Task.objects.latest("pk").pk + 1
    last = first + total - models.Task.objects.count() - 1
    with transaction.atomic(), connection.cursor() as cursor, _indexed_afterwards(cursor):
        # The copies refer to each other in circles, and checking millions of references takes minutes.
        cursor.execute("SET LOCAL session_replication_role = replica")
        for model, changes in _COPIES.items():
            values = {field.column: f't."{field.column}"' for field in model._meta.concrete_fields}
            owner = "task_id" if "task_id" in values else "id"
            values = {name: sql for name, sql in (values | {owner: "n"} | changes).items() if sql}
            cursor.execute(
                f"""INSERT INTO {model._meta.db_table} ("{'", "'.join(values)}")
                SELECT {", ".join(values.values())} FROM generate_series({first}, {last}) n
                JOIN {model._meta.db_table} t ON t.{owner} = (ARRAY{originals})[n % {len(originals)} + 1]
                WHERE {"t.kind = 'log'" if model is models.AttemptEvent else "true"} ORDER BY n"""
            )
        # The triggers that count tasks are off too.
        cursor.execute(
            f"""INSERT INTO workflow_tasktally (project_id, status, phase, writer, tasks)
            SELECT project_id, status, coalesce(phase, ''), -{first}, count(*)
            FROM workflow_task WHERE id >= {first} GROUP BY 1, 2, 3"""
        )
        cursor.execute(
            "SELECT setval(pg_get_serial_sequence('workflow_task', 'id'), max(id)) FROM workflow_task"
        )
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
