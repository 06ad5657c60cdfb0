"""A task in words: where it stands, what passed, where the work is, and what to type next."""

from heyaira.cli.output import Json, Styled, folded, joined, one_line, print_json, say, styled
from workflow.protocol.terminal import plain

FEEDBACK_LINES = 12

_MARKS = {"pass": ("✓", "green"), "fail": ("✗", "red"), "unverified": ("?", "yellow"), None: ("·", None)}
_COLOURS = {"done": "green", "blocked": "red", "changes_requested": "yellow", "cancelled": "yellow"}


def state_of(task: Json) -> str:
    return str("settling" if task["settling"] else task["phase"] or task["status"])


def coloured(state: str, text: str) -> Styled:
    return styled(text, _COLOURS.get(state, "cyan"), bold=state in _COLOURS)


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def kept_commit(task: Json) -> str | None:
    """None also where the agent has changed nothing."""
    work = (attempt for attempt in reversed(task["attempts"]) if attempt["purpose"] == "work")
    commit = next((attempt["commit"] for attempt in work if attempt["commit"]), None)
    return None if commit == (task["contract"] or {}).get("base") else commit


def next_step(task: Json) -> str | None:
    number, merge = task["id"], task["merge"] or {}
    if task["blocker"]:
        return str(task["blocker"]["next_step"])
    if merge.get("state") in ("merged", "pull_request") or not task["phase"]:
        return None
    if not task["at_rest"]:
        return f"heyaira wait {number}"
    return {
        "done": f"heyaira diff {number}, then heyaira merge {number}",
        "changes_requested": f"heyaira retry {number}",
        "cancelled": f"heyaira checkout {number}" if kept_commit(task) else None,
    }.get(task["phase"])


def headline(task: Json) -> Styled:
    state, reason = state_of(task), f" ({task['blocker']['reason']})" if task["blocker"] else ""
    words = f"Task {task['id']} {state.replace('_', ' ')}{reason}"
    return joined(coloured(state, words), ": ", styled(one_line(task["title"]), bold=True))


def print_task(task: Json, *, as_json: bool, full: bool = False) -> None:
    if as_json:
        print_json(task)
        return
    say(headline(task))
    if task["blocker"]:
        _quote(task["blocker"]["detail"], "  ", full)
    for wait in task["waiting_on"]:
        say("  Waiting for ", one_line(wait))
    if full and task["goal"].strip() != task["title"]:
        say()
        _quote(task["goal"], "  ", full)
    print_criteria(task["criteria"], full)
    if full:
        _attempts(task["attempts"])
    _facts(task)
    if step := next_step(task):
        say("\n", styled("Next: ", bold=True), one_line(step))


def _quote(text: str, indent: str, full: bool) -> None:
    """Always indented, so that an agent's words cannot pass for a line of ours."""
    lines = plain(text).strip("\n").split("\n") if text.strip() else []
    if not full and len(lines) > FEEDBACK_LINES + 2:
        lines[1:-FEEDBACK_LINES] = [f"[{len(lines) - FEEDBACK_LINES - 1} more lines in `heyaira show`]"]
    for line in lines:
        say(indent + line)


def print_criteria(criteria: list[Json], full: bool) -> None:
    if not full and not any(criterion["result"] for criterion in criteria):
        return
    width = max((len(criterion["id"]) for criterion in criteria), default=0)
    say(newline=bool(criteria))
    for criterion in criteria:
        mark, colour = _MARKS[criterion["result"]]
        what = folded(one_line(criterion["command"] or criterion["description"]), width + 6)
        say("  ", styled(mark, colour), f" {criterion['id']:{width}}  ", styled(what, dim=True))
        if full or criterion["result"] != "pass":
            _quote(criterion["feedback"], "      ", full)
        if full and criterion["evidence"]:
            say("      ", styled("Evidence: " + ", ".join(map(_cited, criterion["evidence"])), dim=True))


def _cited(evidence: Json) -> str:
    if evidence["path"] == ".":
        return "the whole tree"
    if evidence["check"]:
        return one_line(f"log of {evidence['check']}")
    return one_line(evidence["path"] or "") + (
        ":{}-{}".format(*evidence["lines"]) if evidence["lines"] else ""
    )


def _attempts(attempts: list[Json]) -> None:
    say(newline=bool(attempts))
    for attempt in attempts:
        seconds, tokens, cost = attempt["duration_seconds"], attempt["tokens"], attempt["cost_usd"]
        facts = [
            attempt["outcome"] or "under way",
            (attempt["commit"] or "")[:10],
            seconds is not None and duration(seconds),
            attempt["model"],
            tokens is not None and f"{tokens:,} tokens",
            tokens is not None and cost is None and "cost unknown",
            cost is not None and f"${cost:.2f}",
        ]
        name = f"{attempt['purpose']} {attempt['number']}"
        say(f"  {name:9} ", folded(one_line(" · ".join(fact for fact in facts if fact)), 12))
        _quote(attempt["summary"], " " * 12, full=True)


def _facts(task: Json) -> None:
    candidate, merge, kept = task["candidate"], task["merge"], kept_commit(task)
    merged = merge and merge["state"] == "merged"
    facts = [
        ("Branch", candidate and not merged and candidate["branch"]),
        ("Commit", candidate and candidate["sha"][:10]),
        ("Kept work", kept and kept != (candidate or {}).get("sha") and kept[:10]),
        ("Receipt", task["receipt"] and task["receipt"]["digest"][:23]),
        ("Merge", merge and merge_in_words(merge)),
        ("Guarded", task["guarded_edits"] and "the work edits " + ", ".join(task["guarded_edits"])),
        *(("Note", note) for note in task["notes"]),
    ]
    print_facts([(name, value) for name, value in facts if value])


def print_facts(facts: list[tuple[str, str]]) -> None:
    say(newline=bool(facts))
    for name, value in facts:
        say("  ", styled(f"{name:9}", dim=True), " ", folded(one_line(value), 12))


def merge_in_words(merge: Json) -> str:
    return {
        "pending": "under way",
        "merged": f"merged into {merge['into']} as {(merge['commit'] or '')[:10]}",
        "pull_request": f"pull request {merge['url']}",
        "failed": f"failed: {merge['detail']}",
    }[merge["state"]]
