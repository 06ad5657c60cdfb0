"""The first tab: what was asked, how it went, and why it passed or did not."""

from django.http import QueryDict
from django.utils import timezone

from workflow.actor import Actor
from workflow.center.regions import Element, Regions, element
from workflow.center.task.log_pieces import last_piece
from workflow.center.task.timeline import spans_of
from workflow.decisions.spending import total
from workflow.protocol import limits
from workflow.protocol.phases import FINAL
from workflow.protocol.verdict import Result, Verdict
from workflow.protocol.views import AttemptView, TaskDetail
from workflow.selectors.output import last_chunks
from workflow.selectors.story import latest_moves, verdicts_of


def regions(actor: Actor, task: TaskDetail, query: QueryDict) -> Regions:
    verdicts = verdicts_of(task.id)
    standing = next(reversed(verdicts.values())) if any(c.result for c in task.criteria) else None
    judging = [attempt for attempt in task.attempts if attempt.id in verdicts]
    main = [element("task/goal", goal=task.goal)]
    if task.criteria:
        runs = {run.name: run for run in standing.checks} if standing else {}
        criteria = [(criterion, runs.get(criterion.id)) for criterion in task.criteria]
        main.append(element("task/criteria", task=task, criteria=criteria, verdict=standing))
    # While the task runs, what it prints matters more than criteria that have no result yet.
    place = len(main) if task.at_rest else 1
    main[place:place] = _transcript(task)
    main += [_rejection(task, a, verdicts[a.id]) for a in judging[::-1] if verdicts[a.id] is not standing]
    if moves := latest_moves(task.id):
        main.append(element("task/timeline", spans=spans_of(moves, timezone.now())))
    if task.attempts:
        main.append(element("task/attempts", task=task))

    runs_of_agents = [attempt for attempt in task.attempts if attempt.duration_seconds is not None]
    facts = element(
        "task/facts",
        task=task,
        ran=bool(runs_of_agents),
        tokens=total(attempt.tokens for attempt in runs_of_agents),
        cost=total(attempt.cost_usd for attempt in runs_of_agents),
    )
    return {"tab": main, "aside": [facts]}


def _transcript(task: TaskDetail) -> list[Element]:
    """While it runs, and when it blocks: the last thing that anything printed."""
    started = [attempt for attempt in task.attempts if attempt.started_at]
    if task.phase in FINAL or not started:
        return []
    chunks = last_chunks(task.id, started[-1].id, most=limits.TRANSCRIPT_LINES * 4)
    piece = last_piece(chunks, limits.TRANSCRIPT_LINES)
    text = (piece.lines + piece.unfinished)[-limits.FEEDBACK_BYTES :]
    return [element("task/transcript", task=task, attempt=started[-1], text=text)] if text.strip() else []


def _rejection(task: TaskDetail, attempt: AttemptView, verdict: Verdict) -> Element:
    results = [entry for entry in verdict.results if entry.result is not Result.PASS]
    return element("task/earlier_verdict", task=task, attempt=attempt, verdict=verdict, results=results)
