"""Letting a draft onto this machine's own Bridge: its policy, and a handover from this shell."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bridge import conventions, local
from bridge.home import BridgeHome
from bridge.policy.allow import Allowance, workspace_name
from bridge.policy.schema import Policy, Settings
from heyaira.cli.launch.agents import known_runtimes
from heyaira.cli.launch.crew import Crew, require_known
from heyaira.cli.launch.draft import Draft
from heyaira.cli.launch.options import LaunchOptions
from heyaira.cli.launch.place import Place
from heyaira.cli.options import require_text
from heyaira.cli.output import Json, one_line, styled, tell
from workflow.protocol.errors import BadInput, Forbidden, NotFound
from workflow.protocol.schema import parse


class Admission:
    """Making one changes nothing, and refuses what the policy could not hold."""

    def __init__(
        self, draft: Draft, options: LaunchOptions, place: Place, policy: Policy, crew: Crew
    ) -> None:
        repository = place.repository
        assert repository is not None
        self._draft, self._policy, self._crew, self._no_sandbox = draft, policy, crew, options.no_sandbox
        self._home = BridgeHome(place.home.path)
        self._allowance = Allowance(
            repository.root,
            commands=[agent.command for agent in crew.agents if agent.command],
            workspace=place.workspace,
            setup=options.setup,
            copy=[repository.from_root(path) for path in options.copy],
            env=options.env,
        )
        _check(self._allowance)
        if not place.home.node.exists():  # No server has run here yet: it has no profile and no task.
            self._runtimes({})
            if draft.parents:
                raise NotFound(f"There is no task {draft.parents[0]}.", field="after")

    @contextmanager
    def granted(self, overview: Json) -> Iterator[local.Admitted]:
        """Dispatch inside the block. A refusal there undoes all."""
        if overview["role"] == "viewer":
            raise Forbidden("This token is a viewer's, and cannot start work.")
        runtimes = self._runtimes({profile["name"]: profile["runtime"] for profile in overview["profiles"]})
        allowance = replace(self._allowance, runtimes=runtimes, project=overview["project"])
        tasks = self._draft.tasks
        if allowance.setup is None and workspace_name(self._policy, allowance) not in self._policy.workspaces:
            usual = conventions.usual_setup(allowance.repository, tasks[0]["workdir"])
            allowance = replace(allowance, first_setup=usual)
        checks = self._draft.commands_with_paths
        with local.admitted(self._home, allowance, self._no_sandbox, len(tasks), checks) as admitted:
            yield admitted
        if admitted.changes:
            tell(f"Allowed workspace {admitted.name} in {self._home.policy_file}:")
            for change in admitted.changes:
                tell("  ", styled(one_line(change), dim=True))
        if allowance.first_setup:
            tell(f"Setup comes from the lock file: `{allowance.first_setup}`. Change it with --setup.")

    def _runtimes(self, profiles: dict[str, str]) -> list[str]:
        """The runtimes to allow, given the runtime of each saved profile."""
        dispatches = (task["dispatch"] for task in self._draft.tasks)
        here = [
            each for each in dispatches if "handover" not in each
        ]  # A task that goes elsewhere has its own.
        named = {each.get(role) for each in here for role in ("worker", "verifier")}
        from_files = sorted(filter(None, named - {agent.profile for agent in self._crew.agents}))
        for name in from_files:
            require_known(name, [*profiles, *known_runtimes(self._policy)], "profile or runtime")
        chosen = [agent.runtime for agent in self._crew.agents if not agent.command]
        return list(dict.fromkeys([*chosen, *(profiles.get(name, name) for name in from_files)]))


def _check(allowance: Allowance) -> None:
    require_text(str(allowance.repository), "The repository's path")
    if any("=" in name for name in allowance.env):
        raise BadInput("--env takes a variable's name alone. Its value comes from this shell.")
    parse(Settings, {"copy": allowance.copy, "env": allowance.env, "setup": allowance.setup})
    for path in (allowance.repository / name for name in allowance.copy):
        if not path.exists():
            raise BadInput(f"--copy: {path} does not exist.", field="copy")
