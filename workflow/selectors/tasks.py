"""A task as every door shows it."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from workflow.actor import Actor
from workflow.decisions.criteria import kind_of
from workflow.models import Attempt, Plan, Profile, Task, direct
from workflow.protocol.errors import NotFound
from workflow.protocol.phases import Phase
from workflow.protocol.reasons import Outcome
from workflow.protocol.requests import ListTasks
from workflow.protocol.verdict import Verdict
from workflow.protocol.views import AttemptView, CriterionView, PlanView, TaskDetail, TaskPage, TaskRow
from workflow.selectors.search import newest
from workflow.selectors.snapshot import one_snapshot
from workflow.selectors.waiting import waiting_on

LONG_FIELDS = ("goal", "terms")
_JOINED = ["project", "node", "worker", "verifier", "contract", "candidate", "active_attempt"]
_NEVER_SHOWN = ["node__report", "worker__content", "verifier__content", "candidate__ending", "notes"]
_NOT_IN_A_ROW = [*LONG_FIELDS, "contract__content", "active_attempt__ending", "candidate__run"]
_PARENTS_AND_RECEIPT = """
SELECT ARRAY(SELECT to_task_id FROM workflow_task_parents WHERE from_task_id = %s ORDER BY 1),
       (SELECT digest FROM workflow_receipt WHERE id = %s)
"""


def no_such_task(task_id: int) -> NotFound:
    return NotFound(f"There is no task {task_id}.", field="task_id")


def visible_task(actor: Actor, task_id: int, whole: bool = False) -> Task:
    """Unless `whole`, its goal and terms load only when they are read."""
    task = direct.first(Task, "WHERE id = %s", task_id, without=() if whole else LONG_FIELDS)
    if task is None or task.project_id not in actor.roles:
        raise no_such_task(task_id)
    task.project = actor.roles[task.project_id][0]
    return task


def for_rows() -> QuerySet[Task]:
    """Tasks with all that `rows_of` reads."""
    return Task.objects.select_related(*_JOINED).defer(*_NEVER_SHOWN, *_NOT_IN_A_ROW)


def rows_of(tasks: Sequence[Task]) -> list[TaskRow]:
    waits = waiting_on(tasks)
    return [TaskRow.model_validate(_row(task, waits.get(task.pk, []))) for task in tasks]


def filtered_tasks(actor: Actor, given: ListTasks) -> QuerySet[Task]:
    """By all but the search and the cursor. Without a project: all of the caller's."""
    projects = [actor.project(given.project).pk] if given.project else list(actor.roles)
    wanted = {"status": given.status, "phase": given.phase, "workspace": given.workspace, "plan": given.plan}
    wanted |= {"labels__contains": [given.label] if given.label else None}  # type: ignore[dict-item]
    return for_rows().filter(project__in=projects, **{k: v for k, v in wanted.items() if v is not None})


def task_page(actor: Actor, given: ListTasks) -> TaskPage:
    tasks = newest(filtered_tasks(actor, given), given.limit + 1, given.search, given.cursor)
    shown = tasks[: given.limit]
    return TaskPage(tasks=rows_of(shown), next=shown[-1].pk if len(tasks) > len(shown) else None)


@one_snapshot()
def task_detail(actor: Actor, task_id: int) -> TaskDetail:
    task = visible_task(actor, task_id, whole=True)
    attempts = direct.select(Attempt, "WHERE task_id = %s ORDER BY fence", task.pk)
    by_id = {attempt.pk: attempt for attempt in attempts}
    task.active_attempt = by_id[task.active_attempt_id] if task.active_attempt_id else None
    task.candidate = by_id[task.candidate_id] if task.candidate_id else None
    [(after, receipt)] = direct.rows(_PARENTS_AND_RECEIPT, task.pk, task.receipt_id)
    verdict = _standing_verdict(task, attempts)
    return TaskDetail.model_validate(
        _row(task, waiting_on([task]).get(task.pk, []))
        | {
            "goal": task.goal,
            "after": after,
            "attempts": [attempt_view(attempt, attempt.contract.revision) for attempt in attempts],
            "criteria": _criteria(task, verdict),
            "guarded_edits": verdict.guarded_edits if verdict else [],
            "notes": verdict.notes if verdict else [],
            "receipt": {"digest": receipt} if receipt else None,
        }
    )


def plan_view(plan: Plan) -> PlanView:
    return PlanView(
        id=plan.pk, title=plan.title, tasks=dict(plan.tasks.order_by("pk").values_list("plan_name", "pk"))
    )


def attempt_view(attempt: Attempt, revision: int) -> AttemptView:
    run = attempt.run or {}
    return AttemptView(
        id=attempt.pk,
        purpose=attempt.purpose,
        number=attempt.number,
        revision=revision,
        outcome=attempt.outcome,
        commit=attempt.commit,
        session_id=attempt.session_id,
        started_at=attempt.claimed_at,
        agent_exited_at=attempt.agent_exited_at,
        completed_at=attempt.completed_at,
        duration_seconds=run.get("seconds"),
        exit_code=run.get("exit_code"),
        model=run.get("model"),
        tokens=run.get("tokens"),
        cost_usd=run.get("cost_usd"),
        sandbox=attempt.sandbox,
        quota_rescued=attempt.quota_rescued,
        summary=attempt.summary,
    )


def _row(task: Task, waits: list[str]) -> dict[str, Any]:
    contract, active, candidate = task.contract, task.active_attempt, task.candidate
    blocker = {
        "reason": task.blocker_reason,
        "detail": task.blocker_detail,
        "next_step": task.blocker_next_step,
    }
    return {
        "id": task.pk,
        "version": task.version,
        "project": task.project.name,
        "title": task.title,
        "labels": task.labels,
        "status": task.status,
        "phase": task.phase,
        "settling": task.phase == Phase.RUNNING and active is not None and active.agent_exited_at is not None,
        "at_rest": task.at_rest,
        "waiting_on": waits,
        "created_at": task.created_at,
        "last_event_at": task.last_event_at,
        "blocker": blocker if task.blocker_reason else None,
        "review_summary": task.review_summary,
        "node": task.node.name if task.node else None,
        "workspace": task.workspace,
        "plan": task.plan_id,
        "contract": contract
        and {"revision": contract.revision, "digest": contract.digest, "base": contract.base},
        "profiles": {"worker": _profile(task.worker), "verifier": _profile(task.verifier)},
        "candidate": candidate and {"sha": candidate.commit, "branch": task.branch},
        "active_attempt": attempt_view(active, contract.revision) if active and contract else None,
        "merge": task.merge,
    }


def _profile(profile: Profile | None) -> dict[str, object] | None:
    return {"name": profile.name, "version": profile.version} if profile else None


def _standing_verdict(task: Task, attempts: list[Attempt]) -> Verdict | None:
    """The latest valid verdict on the present candidate."""
    on_candidate = (
        a for a in reversed(attempts) if a.outcome == Outcome.VERDICT and a.judges_id == task.candidate_id
    )
    return next((attempt.ended.verdict for attempt in on_candidate), None)


def _criteria(task: Task, verdict: Verdict | None) -> list[CriterionView]:
    results = {entry.criterion: entry for entry in verdict.results} if verdict else {}
    if task.contract:
        listed = [(c.id, c.kind, c.description, c.command) for c in task.contract.terms.criteria]
    else:
        listed = [(c.id or "", kind_of(c), c.description, c.command) for c in task.asked.criteria]
    return [
        CriterionView(
            id=name,
            kind=kind,
            description=description,
            command=command,
            result=entry.result if (entry := results.get(name)) else None,
            feedback=entry.feedback if entry else "",
            evidence=entry.evidence if entry else [],
        )
        for name, kind, description, command in listed
    ]
