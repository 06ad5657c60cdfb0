"""Fills a server with tasks: a few that really ran, and copies of them that differ in their words."""

import os
import subprocess
import sys

from tests.harness.agents import FIXES, then

# A task has 40 words out of 20,000, the first of them far more often than the last, as in prose.
# The words that are searched for are added at known rates; the rare one is in the oldest tasks alone.
_WORDS = """
UPDATE workflow_taskwords SET vector = to_tsvector('simple', concat_ws(' ',
    (SELECT string_agg('w' || floor(20000 ^ random())::int, ' ')
     FROM generate_series(1, 40) WHERE task_id > 0),
    CASE WHEN task_id % 2 = 0 THEN 'export' END,
    CASE WHEN task_id % 4 = 1 THEN 'migrat' || (ARRAY['e', 'es', 'ed', 'ion', 'ions'])[task_id % 5 + 1] END,
    CASE WHEN task_id % 100 = 0 OR task_id < 60 THEN 'invoice' END,
    CASE WHEN task_id <= 10 THEN 'zeppelin' END))
"""
_TALKS = 'for step in $(seq 40); do echo "Step $step of the work"; sleep 0.08; done'


def fill(server, total):
    """Returns a task that is done. One in twenty is blocked."""
    done, blocked = server.run(then(_TALKS, FIXES)), server.run(then(_TALKS, "false"))
    assert (done.wait().phase, blocked.wait().phase) == ("done", "blocked"), (done, blocked)
    settings = {
        "DJANGO_SETTINGS_MODULE": "heyaira.settings",
        "HEYAIRA_DATABASE_URL": server.launch.database_url,
        "HEYAIRA_SECRET_KEY": "unused",
    }
    originals = [done.id] * 19 + [blocked.id]
    grow = f"import django; django.setup(); from perf.ballast import grow_to; grow_to({total}, {originals})"
    subprocess.run([sys.executable, "-c", grow], env=os.environ | settings, check=True)
    server.sql("SET maintenance_work_mem = '512MB'; SELECT setseed(0)")
    [(index,)] = server.sql("SELECT pg_get_indexdef('tasks_by_word'::regclass)")
    for step in ("DROP INDEX tasks_by_word", _WORDS, "VACUUM FULL workflow_taskwords", index):
        server.sql(step)
    server.sql("VACUUM ANALYZE workflow_taskwords")
    server.sql("CHECKPOINT")
    return done
