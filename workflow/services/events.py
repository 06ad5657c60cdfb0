"""Taking an attempt's events: in order, once each, and moving nothing once the lease is gone."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings

from workflow.doorbells import ServerJob, ring_worker
from workflow.models import Attempt, AttemptEvent, DiffFile, Node, Task, batch
from workflow.models.batch import now
from workflow.protocol import limits
from workflow.protocol.errors import Conflict, NotFound
from workflow.protocol.events import AgentExited, BranchMoved, Diff, Ended, Event, Log, Preparing, Running
from workflow.protocol.node import Abandonment, EventBatch, EventsTaken
from workflow.protocol.phases import Phase
from workflow.protocol.reasons import Reason
from workflow.protocol.schema import digest_of_bytes
from workflow.services.attempts import cut_short
from workflow.services.history import record
from workflow.services.locks import lock_attempt
from workflow.services.phases import move
from workflow.services.reaper import reap_if_overdue
from workflow.services.transactions import atomically


@atomically
def take_events(node: Node, attempt_id: UUID, given: EventBatch) -> EventsTaken:
    task, attempt = _lock_own(node, attempt_id, given.fence)
    moment = now()
    reap_if_overdue(task, attempt, moment)
    stored_before = attempt.sequence
    _refuse_contradictions(attempt, [event for event in given.events if event.sequence <= stored_before])

    rows = []
    for event in given.events:
        if event.sequence <= stored_before:
            continue
        if event.sequence != attempt.sequence + 1 or attempt.ended_at:
            expected = "none, after its last" if attempt.ended_at else attempt.sequence + 1
            raise Conflict(f"Got event {event.sequence}, but expected {expected}.", code="event_out_of_order")
        attempt.sequence += 1
        rows.append(_row(attempt, event))
        _apply(task, attempt, event, f"node {node}", moment)

    if any(row.kind == "log" for row in rows):
        batch.notify(f"log:{task.pk}")
        if attempt.leased:
            task.last_event_at = max(moment, task.last_event_at)
    batch.update(task)
    batch.update(attempt)
    batch.add(*rows)
    return EventsTaken(sequence=given.events[-1].sequence if given.events else attempt.sequence)


@atomically
def abandon(node: Node, attempt_id: UUID, given: Abandonment) -> None:
    task, attempt = _lock_own(node, attempt_id, given.fence)
    if given.commit and not attempt.commit:
        attempt.commit = given.commit
        batch.update(attempt)
        record(task, "work_kept", f"node {node}", given.commit, attempt)
    if attempt.leased:
        detail = f"The server refused an event of this attempt: {given.detail}"
        cut_short(task, Reason.SETTLEMENT_FAILED, detail, f"node {node}")


def _lock_own(node: Node, attempt_id: UUID, fence: int) -> tuple[Task, Attempt]:
    task, attempt = lock_attempt(attempt_id)
    if attempt.node_id != node.pk:
        raise NotFound(f"There is no attempt {attempt_id}.")
    if attempt.fence != fence or attempt.claimed_at is None:
        raise Conflict("This fence does not hold that attempt.", code="wrong_fence")
    return task, attempt


def _digest(event: Event) -> str:
    return digest_of_bytes(event.body.model_dump_json(exclude_defaults=True).encode())[-16:]


def _refuse_contradictions(attempt: Attempt, replayed: list[Event]) -> None:
    if not replayed:
        return
    stored = attempt.events.filter(sequence__in=[event.sequence for event in replayed])
    digests = dict(stored.values_list("sequence", "digest"))
    for event in replayed:
        if digests.get(event.sequence, _digest(event)) != _digest(event):
            raise Conflict(
                f"Event {event.sequence} is already stored, with other content.", code="event_conflict"
            )


def _row(attempt: Attempt, event: Event) -> AttemptEvent:
    body = event.body
    return AttemptEvent(
        attempt=attempt,
        task_id=attempt.task_id,
        sequence=event.sequence,
        kind=body.kind,
        digest=_digest(event),
        late=not attempt.leased,
        stream=body.stream if isinstance(body, Log) else "",
        text=body.text if isinstance(body, Log) else "",
    )


def _apply(task: Task, attempt: Attempt, event: Event, actor: str, moment: datetime) -> None:
    match event.body:
        case Preparing(sandbox=sandbox):
            attempt.sandbox = attempt.sandbox or sandbox
            _reach(task, attempt, Phase.PREPARING, actor)
        case Running(session_id=session_id):
            attempt.session_id = attempt.session_id or session_id
            _reach(task, attempt, Phase.RUNNING, actor)
        case AgentExited(facts=facts) if attempt.run is None:
            attempt.run, attempt.agent_exited_at = facts.as_json(), moment
            attempt.session_id = attempt.session_id or facts.session_id
            _reach(task, attempt, Phase.RUNNING, actor)
            if attempt.leased:
                grace = limits.SETTLEMENT_SECONDS + settings.HEYAIRA_LEASE_SECONDS
                attempt.deadline_at = min(attempt.deadline_at or moment, moment + timedelta(seconds=grace))
                record(task, "agent_exited", actor, f"after {facts.seconds:.1f} s", attempt)
        case Diff() as diff:
            _store_diff(attempt, diff)
        case BranchMoved(branch=branch) if attempt.leased:
            task.branch = branch
        case Ended() as ended:
            _end(task, attempt, ended, actor, moment)


def _reach(task: Task, attempt: Attempt, target: Phase, actor: str) -> None:
    """Move a work attempt's task up to `target`, through any phase whose event never came."""
    if not attempt.leased:
        return
    if task.phase == Phase.CLAIMED:
        move(task, Phase.PREPARING, actor, attempt=attempt)
    if task.phase == Phase.PREPARING and target is Phase.RUNNING:
        move(task, Phase.RUNNING, actor, attempt=attempt)


def _end(task: Task, attempt: Attempt, ended: Ended, actor: str, moment: datetime) -> None:
    _reach(task, attempt, Phase.PREPARING, actor)
    if ended.work:
        attempt.commit, attempt.summary = attempt.commit or ended.work.commit, ended.work.summary
    if attempt.leased:
        ring_worker(ServerJob.SETTLE, attempt.pk)
    elif ended.work:
        record(task, "work_kept", actor, ended.work.commit, attempt)
    attempt.ending, attempt.ended_at = ended.as_json(), moment


def _store_diff(attempt: Attempt, diff: Diff) -> None:
    stored, left_out = attempt.diff_sizes.get(diff.against, (0, 0))
    files = diff.files[: max(0, limits.DIFF_FILES - stored)]
    for position, file in enumerate(files, stored + 1):
        batch.add(DiffFile(attempt=attempt, against=diff.against, position=position, **file.model_dump()))
    left_out += diff.files_left_out + len(diff.files) - len(files)
    attempt.diff_sizes[diff.against] = (stored + len(files), left_out)
