"""The sweep: whatever is owed and overdue gets done, so that no message ever has to arrive."""

import logging
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import TypeVar

from workflow.doorbells import ServerJob, ring_worker
from workflow.models import direct
from workflow.outages import is_outage
from workflow.protocol import limits
from workflow.services.dependencies import advance
from workflow.services.reaper import give_up_on_node, longest_silence, reap
from workflow.services.settle import settle_attempt

logger = logging.getLogger(__name__)
T = TypeVar("T")

# One round trip over partial indexes, because an idle server runs it every few seconds.
_OWED = f"""
WITH overdue AS (SELECT statement_timestamp() - %s::interval),
long_ago AS (SELECT statement_timestamp() - %s::interval),
silent AS (
    -- A node cannot be blamed for the time in which nobody listened.
    SELECT id FROM workflow_node
    WHERE greatest(last_seen_at, pg_postmaster_start_time()) < (TABLE long_ago)
)
(SELECT 'settle', id, 0 FROM workflow_attempt
 WHERE outcome IS NULL AND ended_at < (TABLE overdue) ORDER BY ended_at LIMIT {limits.SWEEP_ROWS})
UNION ALL
(SELECT 'reap', id, 0 FROM workflow_attempt
 WHERE outcome IS NULL AND ended_at IS NULL AND least(lease_expires_at, deadline_at) <= statement_timestamp()
 LIMIT {limits.SWEEP_ROWS})
UNION ALL
(SELECT 'give_up', NULL, task_id FROM workflow_attempt
 WHERE outcome IS NULL AND claimed_at IS NULL AND due_at < (TABLE long_ago)
   AND node_id IN (SELECT id FROM silent) LIMIT {limits.SWEEP_ROWS})
UNION ALL
(SELECT 'give_up', NULL, task_id FROM workflow_nodejob
 WHERE kind <> 'announce' AND due_at < (TABLE long_ago)
   AND node_id IN (SELECT id FROM silent) LIMIT {limits.SWEEP_ROWS})
UNION ALL
(SELECT 'advance', NULL, task.id FROM workflow_task task
 WHERE phase = 'ready' AND node_id IS NOT NULL
   AND NOT EXISTS (SELECT FROM workflow_nodejob WHERE task_id = task.id AND kind = 'pin')
   AND (SELECT coalesce(bool_and(parent.status = 'done') OR bool_or(parent.status = 'blocked'), true)
        FROM workflow_task_parents edge JOIN workflow_task parent ON parent.id = edge.to_task_id
        WHERE edge.from_task_id = task.id)
 LIMIT {limits.SWEEP_ROWS})
UNION ALL
(SELECT 'deliver', NULL, id FROM workflow_delivery
 WHERE due_at < (TABLE overdue)
 -- Receivers take turns, or the backlog of a slow one would fill every sweep.
 ORDER BY row_number() OVER (PARTITION BY webhook_id ORDER BY due_at) LIMIT {limits.SWEEP_ROWS})
"""


def sweep(grace_seconds: float = 1) -> None:
    """`grace_seconds` leaves fresh rows to the messages that are on their way."""
    owed = direct.rows(_OWED, timedelta(seconds=grace_seconds), longest_silence())
    _each(settle_attempt, (attempt for what, attempt, _ in owed if what == "settle"))
    _each(reap, (attempt for what, attempt, _ in owed if what == "reap"))
    _each(give_up_on_node, (task for what, _, task in owed if what == "give_up"))
    _each(advance, (task for what, _, task in owed if what == "advance"))
    _each(
        lambda row: ring_worker(ServerJob.DELIVER, row), (row for what, _, row in owed if what == "deliver")
    )


def _each(service: Callable[[T], None], subjects: Iterable[T]) -> None:
    for subject in subjects:
        try:
            service(subject)
        except Exception as error:  # One broken row must hold up no other.
            if is_outage(error):
                raise
            logger.exception("The sweep could not serve %s", subject)
