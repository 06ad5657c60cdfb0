"""Choosing a dispatch's node, workspace and profiles, and refusing what the node could never run."""

from collections.abc import Iterable

from workflow.actor import Actor
from workflow.models import Node, Profile, Project
from workflow.protocol import limits
from workflow.protocol.errors import BadInput
from workflow.protocol.node import WorkspaceReport
from workflow.protocol.requests import Dispatch, ProfileFields, TaskTerms
from workflow.selectors.nodes import allowing, nodes_of, workspaces_of
from workflow.selectors.profiles import latest_profiles
from workflow.services.profiles import latest_version, next_version


def choose_workspace(project: Project, given: Dispatch) -> tuple[Node, WorkspaceReport]:
    if not given.node:
        nodes = nodes_of(project, report=allowing(project, given.workspace))
        nodes = nodes or nodes_of(project, report=allowing(project))
    elif not (nodes := nodes_of(project, name=given.node)):
        raise _choose("node", f"There is no node '{given.node}'.", [node.name for node in nodes_of(project)])
    places = [(node, workspace) for node in nodes for workspace in workspaces_of(node, project)]
    matches = [(node, workspace) for node, workspace in places if given.workspace in (None, workspace.name)]
    if len(matches) == 1:
        return matches[0]
    if not places:
        message = (
            "No node allows a workspace yet. On the node: `heyaira bridge allow PATH --runtime RUNTIME`."
        )
        raise BadInput(message, code="policy_denied", field="workspace")
    if len({workspace.name for _, workspace in matches}) == 1:
        raise _choose("node", "Several nodes have this workspace.", [node.name for node, _ in matches])
    problem = "There are several workspaces." if matches else f"No node allows '{given.workspace}'."
    raise _choose("workspace", problem, [workspace.name for _, workspace in places])


def choose_profile(
    actor: Actor, project: Project, workspace: WorkspaceReport, name: str | None, field: str
) -> Profile:
    """By name, or the only one. A runtime's name stands for a profile with nothing but that runtime."""
    if name and (profile := latest_version(project, name)):
        return profile
    usable = {p.name: p for p in latest_profiles(project) if p.snapshot.runtime in workspace.runtimes}
    if name is None and len(usable) == 1:
        return next(iter(usable.values()))
    if name is None and not usable and len(workspace.runtimes) == 1:
        name = workspace.runtimes[0]
    if name in workspace.runtimes:
        assert name is not None
        return next_version(actor, project, name, ProfileFields(runtime=name))
    problem = f"There is no profile or runtime '{name}'." if name else f"Name the {field}."
    raise _choose(field, problem, [*usable, *workspace.runtimes])


def default_verifier(
    actor: Actor, project: Project, node: Node, workspace: WorkspaceReport, worker: Profile, asked: TaskTerms
) -> Profile | None:
    """An agent CLI can judge in a new session. A custom program is not assumed to know how."""
    assert node.reported is not None
    runtime = node.reported.runtime(worker.snapshot.runtime)
    if runtime is None or runtime.command_digest is None:
        return worker
    if all(criterion.command for criterion in asked.criteria):
        return None
    return choose_profile(actor, project, workspace, None, "verifier")


def refuse_the_impossible(
    node: Node, workspace: WorkspaceReport, asked: TaskTerms, worker: Profile, verifier: Profile | None
) -> None:
    if verifier is None and (review := next((c for c in asked.criteria if not c.command), None)):
        message = f"The criterion '{review.id}' is a review: name a verifier, or give it a command."
        raise BadInput(message, code="no_verifier", field="verifier")
    if not workspace.sandboxed and any(criterion.held_out for criterion in asked.criteria):
        message = f"Held-out files need a sandbox, and workspace '{workspace.name}' runs without one."
        raise BadInput(message, code="policy_denied", field="criteria")
    for field, profile in {"worker": worker, "verifier": verifier}.items():
        if profile:
            _refuse_profile(node, workspace, asked, profile, field)


def _refuse_profile(
    node: Node, workspace: WorkspaceReport, asked: TaskTerms, profile: Profile, field: str
) -> None:
    assert node.reported is not None
    name, account = profile.snapshot.runtime, profile.snapshot.account
    runtime = node.reported.runtime(name)
    denied = f"Workspace '{workspace.name}' on node '{node}' does not allow"
    if name not in workspace.runtimes or runtime is None:
        raise _choose(field, f"{denied} the runtime '{name}'.", workspace.runtimes, "policy_denied")
    if account not in workspace.accounts:
        raise _choose(field, f"{denied} the account '{account}'.", workspace.accounts, "policy_denied")
    for budget, measured in {
        "max_tokens": runtime.measures_tokens,
        "max_cost_usd": runtime.measures_cost,
    }.items():
        if getattr(asked.limits, budget) and not measured:
            message = (
                f"The runtime '{name}' cannot measure {budget}. Leave that limit out, or choose another."
            )
            raise BadInput(message, code="unmeasurable_budget", field=f"limits.{budget}")


def _choose(field: str, problem: str, choices: Iterable[str], code: str | None = None) -> BadInput:
    names = sorted(set(choices))
    listed = ", ".join(names[: limits.NODES_AT_ONCE]) + " and others" * (len(names) > limits.NODES_AT_ONCE)
    return BadInput(f"{problem} Choose from: {listed or 'none'}.", code=code, field=field)
