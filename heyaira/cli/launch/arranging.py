"""Arranging a request anew. What can be refused here is, before the stack or the policy is touched."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace

from bridge.home import BridgeHome
from bridge.policy.file import load_policy
from bridge.policy.schema import Policy
from heyaira.cli.launch.admission import Admission
from heyaira.cli.launch.crew import Crew
from heyaira.cli.launch.draft import Draft, reviews_of
from heyaira.cli.launch.options import LaunchOptions
from heyaira.cli.launch.place import Place
from heyaira.cli.launch.routine import Arrangement, Way, grounds_of
from workflow.protocol.errors import BadInput
from workflow.protocol.requests import CreatePlan, CreateTask
from workflow.protocol.schema import parse


@contextmanager
def arranged(draft: Draft, options: LaunchOptions, place: Place) -> Iterator[Way]:
    """Dispatch inside the block."""
    home = BridgeHome(place.home.path)
    policy = load_policy(home) if place.local else Policy()
    crew = Crew.of(options, place, policy, draft)
    draft = draft.dispatched(crew.dispatch)
    _check(draft)
    admission = Admission(draft, options, place, policy, crew) if place.local else None

    client, project = place.connect(), draft.request["project"]
    for parent in draft.parents:
        client.get(f"tasks/{parent}", patient=True)
    chosen = Arrangement(
        crew.dispatch,
        asdict(crew.worker) if crew.worker else None,
        profiles=[agent.own_profile for agent in crew.agents if agent.own_profile],
        names={agent.profile: str(agent) for agent in crew.agents},
    )
    if not admission:
        dispatch = crew.dispatch | {"workspace": place.allowed_workspace(client, project)}
        yield Way(client, replace(chosen, dispatch=dispatch))
        return
    with admission.granted(client.get("overview", patient=True, project=project)) as admitted:
        arrangement = replace(
            chosen,
            dispatch=crew.dispatch | {"node": admitted.node, "workspace": admitted.name},
            grounds=grounds_of(client, home),
            handover=asdict(replace(admitted.handed, environment={})),
            variables=admitted.variables,
        )
        yield Way(client, arrangement, admitted.handover)


def _check(draft: Draft) -> None:
    parse(CreatePlan if draft.is_plan else CreateTask, draft.request)
    for task in draft.tasks:
        if (reviews := reviews_of(task)) and task["dispatch"].get("verifier", "") is None:
            what = reviews[0]["description"][:60]
            raise BadInput(f"The criterion '{what}' needs a verifier agent, and the verifier is none.")
