"""From a request to a dispatch."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from heyaira.cli.launch.draft import Draft
from heyaira.cli.launch.last_run import LastRun, remember
from heyaira.cli.launch.options import LaunchOptions
from heyaira.cli.launch.place import Place
from heyaira.cli.launch.routine import Way, as_last_time, question_of
from heyaira.cli.output import Json, one_line, styled, tell
from heyaira.cli.repository import GitRefused

NAMED_FILES = 8


def submit(request: Json, options: LaunchOptions, place: Place) -> tuple[Way, Json]:
    """Create and dispatch one task, or a plan with its `tasks`. Returns the way it went, and the reply."""
    draft = Draft(request | {"project": options.project or request.get("project")})
    question = question_of(draft, options, place)
    draft = draft.dispatched(_where(draft, options, place))
    if options.no_sandbox:
        draft.check_without_sandbox()
    if place.local and place.repository:
        draft.check_folders(place.repository)
    with ThreadPoolExecutor(1) as meanwhile:  # In a large repository this takes longer than the dispatch.
        uncommitted = meanwhile.submit(_left_out, options, place)
        way, reply = _dispatch(draft, question, options, place)

    if place.repository:
        run = LastRun(way.arrangement.worker, draft.checks, question, asdict(way.arrangement))
        remember(place.home, place.repository.root, run)
    _name_left_out(uncommitted.result())
    for name in (name for name in options.env if name not in os.environ):
        tell(styled(f"{name} is not exported in this shell, so this work gets no such variable.", "yellow"))
    return way, reply


def _where(draft: Draft, options: LaunchOptions, place: Place) -> Json:
    base = options.base or draft.dispatch.get("base")
    # A name means this repository's branch only where the work runs here; else the node resolves it.
    if place.repository and (place.local or not base):
        base = place.repository.commit(base or "HEAD")
    given = {"node": place.node, "workspace": place.workspace, "base": base, "after": list(options.after)}
    return {name: value for name, value in given.items() if value}


def _dispatch(draft: Draft, question: str | None, options: LaunchOptions, place: Place) -> tuple[Way, Json]:
    with as_last_time(question, place) as way:
        if way:
            return way, _post(way, draft)
    from heyaira.cli.launch.arranging import arranged

    with arranged(draft, options, place) as way:
        return way, _post(way, draft)


def _post(way: Way, draft: Draft) -> Json:
    for profile in way.arrangement.profiles:
        way.client.post("profiles", profile | {"project": draft.request["project"]}, once=True)
    draft = draft.dispatched(way.arrangement.dispatch | ({"handover": way.handover} if way.handover else {}))
    try:
        return way.client.post("plans" if draft.is_plan else "tasks", draft.request, once=True)
    except KeyboardInterrupt:
        tell("\nThe request may have reached the server: see `heyaira list`.")
        raise


def _left_out(options: LaunchOptions, place: Place) -> list[str]:
    if not (here := place.repository):
        return []
    copied = set(map(here.from_root, options.copy))
    try:
        return [path for path in here.uncommitted() if path not in copied]
    except GitRefused:  # The task starts from a commit, whatever state the work tree is in.
        return []


def _name_left_out(paths: Sequence[str]) -> None:
    if paths:
        more = f" and {len(paths) - NAMED_FILES} more" if len(paths) > NAMED_FILES else ""
        names = one_line(", ".join(paths[:NAMED_FILES]))
        tell(styled(f"Left out, because not committed: {names}{more}", "yellow"))
