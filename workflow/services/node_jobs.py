"""Taking the result of a node's job."""

from datetime import timedelta
from uuid import UUID

from workflow.models import Node, NodeJob, Task, direct
from workflow.models.batch import now
from workflow.protocol import limits
from workflow.protocol.errors import BadInput
from workflow.protocol.jobs import Announced, JobFailed, JobResult, Merged, Pinned
from workflow.protocol.views import MergeView
from workflow.services.history import record
from workflow.services.locks import lock_task
from workflow.services.merge import note_merge
from workflow.services.phases import block
from workflow.services.start import freeze
from workflow.services.transactions import atomically

_OWED = "WHERE id = %s AND node_id = %s"


@atomically
def finish_job(node: Node, job_id: UUID, given: JobResult) -> None:
    if isinstance(given.result, Announced):
        direct.rows(f"DELETE FROM workflow_nodejob {_OWED} AND kind = 'announce'", job_id, node.pk)
        return
    job = direct.first(NodeJob, _OWED, job_id, node.pk)
    if job is None:  # A replay, or a job that was withdrawn.
        return
    task, actor = lock_task(job.task_id, whole=job.kind == "pin"), f"node {node}"
    if not direct.rows(f"DELETE FROM workflow_nodejob {_OWED} RETURNING id", job_id, node.pk):
        return  # The same, while we waited for the lock.
    match job.kind, given.result:
        case "pin", Pinned() as pinned if set(pinned.held_out) >= set(job.spec["held_out"]):
            freeze(task, pinned)
        case "pin", JobFailed(failure=failure):
            block(task, failure, actor=actor)
        case "merge", Merged(into=into, commit=commit, url=url):
            note_merge(
                task,
                MergeView(state="pull_request" if url else "merged", into=into, commit=commit, url=url),
                actor,
            )
        case "merge", JobFailed(failure=failure):
            note_merge(task, MergeView(state="failed", into=job.spec["into"], detail=failure.detail), actor)
        case "announce", JobFailed(failure=failure):
            _announce_later(task, job, failure.detail, actor)
        case _:
            raise BadInput(f"That is no result for a {job.kind} job.", field="result")


def _announce_later(task: Task, job: NodeJob, detail: str, actor: str) -> None:
    job.tries += 1
    if job.tries in (1, limits.DELIVERY_TRIES):
        record(task, "announcement_failed", actor, detail)
    if job.tries < limits.DELIVERY_TRIES:
        job.due_at = now() + timedelta(seconds=limits.RETRY_BACKOFF_SECONDS << job.tries)
        job.save(force_insert=True)
