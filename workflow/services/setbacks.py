"""What follows an attempt that gave neither a candidate nor an acceptance."""

from datetime import timedelta

from workflow.models import AccountPause, Attempt, Task
from workflow.models.batch import now
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason
from workflow.services.attempts import offer
from workflow.services.phases import block


def retry_or_block(task: Task, attempt: Attempt, failure: Failure, retry: Purpose | None) -> None:
    if retry:
        detail = f"Automatic retry after {failure.reason}: {failure.detail}"
        offer(task, retry, detail=detail, automatic_retries=attempt.automatic_retries + 1)
    else:
        block(task, failure, attempt)


def pause_if_out_of_quota(attempt: Attempt, failure: Failure) -> None:
    if failure.reason is Reason.QUOTA_EXHAUSTED and failure.resets_at and attempt.runtime:
        # The time is the node's word. If it is true, the next try is refused again and spends nothing.
        latest = now() + timedelta(seconds=limits.LONGEST_DEADLINE_SECONDS)
        AccountPause.objects.update_or_create(
            node_id=attempt.node_id,
            runtime=attempt.runtime,
            account=attempt.account,
            defaults={"until": min(failure.resets_at, latest)},
        )
