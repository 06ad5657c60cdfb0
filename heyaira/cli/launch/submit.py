"""From a request to a dispatch. What can be refused here is, before the stack or the policy is touched."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

from bridge.home import BridgeHome
from bridge.policy.file import load_policy
from bridge.policy.schema import Policy
from heyaira.cli.client import Client
from heyaira.cli.launch.admission import Admission
from heyaira.cli.launch.crew import Crew
from heyaira.cli.launch.draft import Draft
from heyaira.cli.launch.last_run import remember
from heyaira.cli.launch.options import LaunchOptions
from heyaira.cli.launch.place import Place
from heyaira.cli.output import Json, one_line, styled, tell

NAMED_FILES = 8


class Submitted(NamedTuple):
    client: Client
    reply: Json
    crew: Crew


def submit(request: Json, options: LaunchOptions, place: Place) -> Submitted:
    """Create and dispatch one task, or a plan with its `tasks`."""
    project = options.project or request.get("project")
    policy = load_policy(BridgeHome(place.home.path)) if place.local else Policy()
    draft = Draft(request | {"project": project})
    crew = Crew.of(options, place, policy, draft)
    draft = draft.dispatched(crew.dispatch | _where(draft, options, place))
    draft.check(no_sandbox=options.no_sandbox)
    admission = Admission(draft, options, place, policy, crew) if place.local else None
    uncommitted = place.repository.uncommitted() if place.repository else []

    client = place.connect()
    for parent in draft.parents:
        client.get(f"tasks/{parent}", patient=True)
    placing = (
        admission.granted(client.get("overview", patient=True, project=project))
        if admission
        else nullcontext({"workspace": place.allowed_workspace(client, project)})
    )
    with placing as placed:
        for agent in crew.agents:
            agent.save_profile(client, project)
        reply = _post(client, draft.dispatched(placed))

    if place.repository:
        remember(place.home, place.repository.root, crew.worker, draft.checks)
    _name_left_out([path for path in uncommitted if not (admission and path in admission.allowance.copy)])
    return Submitted(client, reply, crew)


def _where(draft: Draft, options: LaunchOptions, place: Place) -> Json:
    base = options.base or draft.dispatch.get("base")
    # A name means this repository's branch only where the work runs here; else the node resolves it.
    if place.repository and (place.local or not base):
        base = place.repository.commit(base or "HEAD")
    given = {"node": place.node, "workspace": place.workspace, "base": base, "after": list(options.after)}
    return {name: value for name, value in given.items() if value}


def _post(client: Client, draft: Draft) -> Json:
    try:
        return client.post("plans" if draft.is_plan else "tasks", draft.request, once=True)
    except KeyboardInterrupt:
        tell("\nThe request may have reached the server: see `heyaira list`.")
        raise


def _name_left_out(paths: Sequence[str]) -> None:
    if paths:
        more = f" and {len(paths) - NAMED_FILES} more" if len(paths) > NAMED_FILES else ""
        names = one_line(", ".join(paths[:NAMED_FILES]))
        tell(styled(f"Left out, because not committed: {names}{more}", "yellow"))
