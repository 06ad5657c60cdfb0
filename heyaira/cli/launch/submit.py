"""From a checked request to a dispatched one. All that can be refused here is, before anything changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bridge import conventions, local
from bridge.home import BridgeHome
from bridge.policy.allow import Allowance, workspace_at
from bridge.policy.file import load_policy
from bridge.policy.schema import Policy, Settings
from heyaira.cli.client import Client
from heyaira.cli.launch.agents import known_runtimes
from heyaira.cli.launch.crew import Crew, require_known
from heyaira.cli.launch.last_run import remember
from heyaira.cli.launch.options import LaunchOptions
from heyaira.cli.launch.place import Place
from heyaira.cli.options import require_text
from heyaira.cli.output import Json, one_line, styled, tell
from heyaira.cli.repository import Repository
from workflow.protocol.contract import DEFAULT
from workflow.protocol.errors import BadInput, Forbidden, NotFound
from workflow.protocol.requests import CreatePlan, CreateTask
from workflow.protocol.schema import parse

NAMED_FILES = 8


class Submission:
    """One task, or a plan with its `tasks`."""

    def __init__(self, request: Json, options: LaunchOptions, place: Place) -> None:
        self._options, self._place, self._home = options, place, BridgeHome(place.home.path)
        self._policy = load_policy(self._home) if place.local else Policy()
        self._is_plan = "tasks" in request
        self._tasks: list[Json] = request["tasks"] if self._is_plan else [request]
        self._request = request | {"project": options.project or request.get("project")}
        self._shared: Json = dict(request.get("dispatch") or {})
        given = list(zip(self._tasks, self._dispatches, strict=True))
        self.crew = Crew.of(
            options,
            place,
            self._policy,
            needs_worker=not all(dispatch.get("worker") for _, dispatch in given),
            needs_verifier=any(_reviews(task) and "verifier" not in dispatch for task, dispatch in given),
        )
        self._shared |= self.crew.dispatch | self._where()
        self._check()
        self._allowance = self._allow(place.repository) if place.local and place.repository else None

    @property
    def _dispatches(self) -> list[Json]:
        if not self._is_plan:
            return [self._shared]
        return [self._shared | (task.get("dispatch") or {}) for task in self._tasks]

    @property
    def _parents(self) -> list[int]:
        return sorted({parent for each in self._dispatches for parent in each.get("after", ())})

    def send(self) -> tuple[Client, Json]:
        client, project = self._place.connect(), self._request["project"]
        for parent in self._parents:
            client.get(f"tasks/{parent}", patient=True)
        with self._admitted(client) as placed:
            for agent in self.crew.agents:
                agent.save_profile(client, project)
            request = self._request | {"dispatch": self._shared | placed}
            try:
                reply = client.post("plans" if self._is_plan else "tasks", request, once=True)
            except KeyboardInterrupt:
                tell("\nThe request may have reached the server: see `heyaira list`.")
                raise
        if repository := self._place.repository:
            remember(self._place.home, repository.root, self.crew.worker, self._checks())
            self._name_uncommitted(repository)
        return client, reply

    def _where(self) -> Json:
        options, place = self._options, self._place
        base = options.base or self._shared.get("base")
        # A name means this repository's branch only where the work runs here; else the node resolves it.
        if place.repository and (place.local or not base):
            base = place.repository.commit(base or "HEAD")
        given = {"node": place.node, "workspace": place.workspace, "base": base, "after": list(options.after)}
        return {name: value for name, value in given.items() if value}

    def _check(self) -> None:
        parse(CreatePlan if self._is_plan else CreateTask, self._request | {"dispatch": self._shared})
        for task, dispatch in zip(self._tasks, self._dispatches, strict=True):
            if (reviews := _reviews(task)) and dispatch.get("verifier", DEFAULT) is None:
                what = reviews[0]["description"][:60]
                raise BadInput(f"The criterion '{what}' needs a verifier agent, and the verifier is none.")
            if self._options.no_sandbox and any(each.get("held_out") for each in task["criteria"]):
                raise BadInput("Held-out files cannot be kept from an agent that runs with --no-sandbox.")
        repository, base = self._place.repository, self._shared.get("base")
        first = (t for t, d in zip(self._tasks, self._dispatches, strict=True) if not (d | t).get("after"))
        for folder in {task.get("workdir", ".") for task in first} - {"."}:
            if self._place.local and repository and not repository.find(f"{base}:{folder}"):
                raise BadInput(f"The folder {folder} is not committed. Commit it, or run this from the root.")

    def _allow(self, repository: Repository) -> Allowance:
        options = self._options
        copy = [repository.from_root(path) for path in options.copy]
        if any("=" in name for name in options.env):
            raise BadInput("--env takes a variable's name alone. Its value comes from this shell.")
        require_text(str(repository.root), "The repository's path")
        parse(Settings, {"copy": copy, "env": options.env, "setup": options.setup})
        if missing := [path for path in copy if not (repository.root / path).exists()]:
            raise BadInput(f"--copy: {repository.root / missing[0]} does not exist.", field="copy")
        if not self._place.home.node.exists():  # No server has run here yet: it has no profile and no task.
            self._runtimes_of({})
            if self._parents:
                raise NotFound(f"There is no task {self._parents[0]}.", field="after")
        return Allowance(
            repository.root,
            commands=[agent.command for agent in self.crew.agents if agent.command],
            workspace=self._place.workspace,
            setup=options.setup,
            copy=copy,
            env=options.env,
        )

    def _runtimes_of(self, profiles: dict[str, str]) -> list[str]:
        """The runtimes to allow, given the runtime of each saved profile."""
        here = [each for each in self._dispatches if "handover" not in each]  # Else it goes elsewhere.
        named = {each.get(role) for each in here for role in ("worker", "verifier")}
        from_files = sorted(filter(None, named - {agent.profile for agent in self.crew.agents}))
        for name in from_files:
            require_known(name, [*profiles, *known_runtimes(self._policy)], "profile or runtime")
        chosen = [agent.runtime for agent in self.crew.agents if not agent.command]
        return list(dict.fromkeys([*chosen, *(profiles.get(name, name) for name in from_files)]))

    @contextmanager
    def _admitted(self, client: Client) -> Iterator[Json]:
        overview = client.get("overview", patient=True, project=self._request["project"])
        if self._allowance is None:
            yield {"workspace": self._place.workspace_among(overview)}
            return
        if overview["role"] == "viewer":
            raise Forbidden("This token is a viewer's, and cannot start work.")
        runtimes = self._runtimes_of(
            {profile["name"]: profile["runtime"] for profile in overview["profiles"]}
        )
        allowance = replace(self._allowance, runtimes=runtimes, project=overview["project"])
        known = allowance.workspace in self._policy.workspaces or (
            not allowance.workspace and workspace_at(self._policy, allowance.repository, allowance.project)
        )
        if not known and allowance.setup is None:
            usual = conventions.usual_setup(allowance.repository, self._tasks[0].get("workdir", "."))
            allowance = replace(allowance, first_setup=usual)
        no_sandbox, count = self._options.no_sandbox, len(self._tasks)
        with local.admitted(self._home, allowance, no_sandbox=no_sandbox, tasks=count) as admission:
            yield {"node": admission.node, "workspace": admission.name, "handover": admission.handover}
        if admission.changes:
            tell(f"Allowed workspace {admission.name} in {self._home.policy_file}:")
            for change in admission.changes:
                tell("  ", styled(one_line(change), dim=True))
        if allowance.first_setup:
            tell(f"Setup comes from the lock file: `{allowance.first_setup}`. Change it with --setup.")

    def _checks(self) -> dict[str, list[str]]:
        task = self._tasks[0]
        commands = [
            each["command"] for each in task["criteria"] if each.get("command") and not each.get("held_out")
        ]
        return {task.get("workdir", "."): commands} if commands and not self._is_plan else {}

    def _name_uncommitted(self, repository: Repository) -> None:
        copied = self._allowance.copy if self._allowance else ()
        if paths := [path for path in repository.uncommitted() if path not in copied]:
            more = f" and {len(paths) - NAMED_FILES} more" if len(paths) > NAMED_FILES else ""
            names = one_line(", ".join(paths[:NAMED_FILES]))
            tell(styled(f"Left out, because not committed: {names}{more}", "yellow"))


def _reviews(task: Json) -> list[Json]:
    return [criterion for criterion in task["criteria"] if not criterion.get("command")]
