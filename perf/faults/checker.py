"""The checker. It imports nothing of HeyAira, and believes the agents' marks, Git and the process table."""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import psutil

from perf.faults.witness import ANSWER, Run

MEASURES = (
    "tasks lost or stuck",
    "agents run twice unasked",
    "false done",
    "changed outcomes",
    "orphan processes",
    "finished work lost",
    "blocks without a cause",
)
LOST, TWICE, FALSE_DONE, CHANGED, ORPHANS, WORK_LOST, UNCAUSED = MEASURES

_STANDING_GIT = {"--stdin-paths", "diff-tree"}
"""In the command lines of the Git processes that a living Bridge keeps for its next request."""

Finding = tuple[str, str]


@dataclass(frozen=True)
class Record:
    stories: list
    final: dict[str, dict]
    """Each task by its goal, read once more after the last fault."""
    created: int
    """How many tasks the server lists."""
    runs: list[Run]
    bridge_deaths: list[tuple[datetime, datetime]]
    repository: Path
    orphans: list[str]


def check(record: Record) -> dict[str, list[str]]:
    runs = defaultdict(list)
    for run in record.runs:
        runs[run.goal].append(run)
    findings: dict[str, list[str]] = {measure: [] for measure in MEASURES} | {ORPHANS: record.orphans}
    if record.created > len(record.stories):
        findings[TWICE].append(f"{record.created} tasks exist, and {len(record.stories)} were asked for")
    for story in record.stories:
        task = record.final.get(story.goal)
        if story.problem or not task or not task["at_rest"]:
            findings[LOST].append(f"{story.goal} {story.problem or 'is not at rest'}")
        if not task:
            continue
        own = runs[story.goal]
        for measure, what in (
            *_runs(story, own),
            *_done(record.repository, task, own),
            *_outcomes(story, task),
            *_work(record.repository, task, own),
            *_blocks(story, task, own, record.bridge_deaths),
        ):
            findings[measure].append(f"task {task['id']} ({story.goal}) {what}")
    return findings


def _runs(story, runs: list[Run]) -> Iterator[Finding]:
    for (purpose, number), times in Counter((run.purpose, run.number) for run in runs).items():
        if times > 1:
            yield TWICE, f"ran {purpose} attempt {number} {times} times"
    work = [run for run in runs if run.purpose == "work"]
    corrections = sum(run.deed == "wrong" and run.written for run in work)
    if len(work) > 1 + corrections + len(story.retried):
        yield (
            TWICE,
            f"had {len(work)} workers for {corrections} wrong answers and {len(story.retried)} retries",
        )
    if len(runs) - len(work) > len(work) + len(story.retried):
        yield TWICE, f"had {len(runs) - len(work)} verifiers for {len(work)} workers"


def _done(repository: Path, task: dict, runs: list[Run]) -> Iterator[Finding]:
    if task["phase"] != "done":
        return
    commit = task["candidate"]["sha"]
    files = _git(repository, "ls-tree", "--name-only", commit).split()
    if _git(repository, "show", f"{commit}:answer") != ANSWER:
        yield FALSE_DONE, "is done with a wrong answer"
    elif not any(f"work-{run.mark}" in files for run in runs if run.deed != "wrong"):
        yield FALSE_DONE, "is done with work that none of its agents did"
    elif not task["receipt"]:
        yield FALSE_DONE, "is done without a receipt"


def _outcomes(story, final: dict) -> Iterator[Finding]:
    published: dict[str, tuple] = {}
    states = [*story.seen, final]
    for state in states:
        now = {each["id"]: (each["outcome"], each["completed_at"]) for each in state["attempts"]}
        if changed := [attempt for attempt, outcome in published.items() if now.get(attempt) != outcome]:
            yield CHANGED, f"changed the outcome of attempt {changed[0]}"
        published = {attempt: outcome for attempt, outcome in now.items() if outcome[0]}
    for before, after in pairwise(states):
        rests = [(state["phase"], state["blocker"], state["receipt"]) for state in (before, after)]
        if before["at_rest"] and before not in story.retried and rests[0] != rests[1]:
            yield CHANGED, f"moved from {before['phase']} to {after['phase']} while at rest"


def _work(repository: Path, task: dict, runs: list[Run]) -> Iterator[Finding]:
    refs = f"--glob=refs/heyaira/{task['id']}/work/*"
    kept = _git(repository, "log", refs, "--name-only", "--format=%H").split()
    for run in runs:
        if run.written and f"work-{run.mark}" not in kept:
            yield WORK_LOST, f"has no commit with the work of attempt {run.number}"
    for attempt in task["attempts"]:
        if attempt["purpose"] == "work" and attempt["commit"] and attempt["commit"] not in kept:
            yield WORK_LOST, f"names the commit {attempt['commit']}, which is not kept"


def _blocks(story, task: dict, runs: list[Run], deaths: list[tuple[datetime, datetime]]) -> Iterator[Finding]:
    """Only an agent's own deeds and the death of the Bridge may keep a task from `done`."""
    deeds = {run.number: run.deed for run in runs if run.purpose == "work"}
    for attempt in task["attempts"]:
        outcome, deed = attempt["outcome"], deeds.get(attempt["number"])
        explained = {
            "candidate": True,
            "verdict": True,
            "cancelled": story.script == "cancelled",
            "agent_failed": deed == "crash",
            "no_change": deed == "idle",
            "interrupted": outcome == "interrupted" and any(_spans(attempt, *death) for death in deaths),
        }
        if not explained.get(outcome):
            yield UNCAUSED, f"ended {attempt['purpose']} attempt {attempt['number']} with {outcome}"
    ending = task["blocker"]["reason"] if task["blocker"] else task["phase"]
    expected = {"wrong": ["attempts_exhausted"], "idle": ["no_change"], "cancelled": ["cancelled", "done"]}
    if task["at_rest"] and ending not in expected.get(story.script, ["done"]) and ending != "done":
        yield UNCAUSED, f"ended {ending}: {task['blocker']}"


def _spans(attempt: dict, killed: datetime, dead: datetime) -> bool:
    started, completed = (datetime.fromisoformat(attempt[key]) for key in ("started_at", "completed_at"))
    return started <= dead and killed <= completed


def orphans_of(home: Path, litter: str, bridge: int) -> list[psutil.Process]:
    """What agents left on purpose, and anything else that still runs in the node's folders."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            belongs = litter in process.cmdline() or Path(process.cwd()).is_relative_to(home / "bridge")
            serves = process.ppid() == bridge and _STANDING_GIT.intersection(process.cmdline())
            if belongs and process.pid != bridge and not serves and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def _git(repository: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=repository, capture_output=True, text=True).stdout.strip()
