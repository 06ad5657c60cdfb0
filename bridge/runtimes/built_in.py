"""A built-in runtime: its CLI, run for one account with one profile."""

from pathlib import Path

from bridge import prompts
from bridge.errors import Blocked
from bridge.policy.schema import Runtime
from bridge.prompts import Review
from bridge.runtimes import answers
from bridge.runtimes.adapter import Adapter, Launch
from bridge.runtimes.agent import Agent, AgentSettings, OnStart
from bridge.runtimes.clis import ADAPTERS
from bridge.runtimes.folder import AgentFolder
from bridge.runtimes.installation import existing_files, find_program, interpreter_of
from bridge.runtimes.listener import Listener
from bridge.runtimes.logins import LentLogin
from bridge.runtimes.mcp_servers import behind_scripts, paths_for
from bridge.runtimes.profile import PERSONAL, ReadBase
from bridge.runtimes.session import Session
from bridge.sandbox.exposure import Access
from workflow.protocol import limits
from workflow.protocol.contract import DEFAULT
from workflow.protocol.events import RunFacts, SandboxKind
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason

_REPOSITORY_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_ENTER = 'cd "$1" && unset OLDPWD $2 && shift 2 && exec "$@"'


def installed_program(adapter: Adapter, runtime: Runtime) -> Path:
    if program := find_program(str(runtime.program or adapter.name), adapter.environ):
        return program
    if runtime.program:
        raise Blocked(
            Reason.MISSING_TOOL, f"runtimes.{adapter.name}.program in bridge.toml names no program."
        )
    detail = f"{adapter.name} is not on PATH. Install it: npm install -g {adapter.package}"
    raise Blocked(Reason.MISSING_TOOL, detail)


def not_logged_in(adapter: Adapter, account: str = DEFAULT) -> Blocked:
    whose = adapter.name if account == DEFAULT else f"Account {account} of {adapter.name}"
    key = next(
        (name for name in adapter.key_variables if adapter.environ.get(name)), adapter.key_variables[0]
    )
    detail = (
        f"{whose} is not logged in. {adapter.how_to_log_in}; or, to pay by API key, "
        f'pass `--env {key}` or put env = ["{key}"] under [accounts.{adapter.name}.{account}] in bridge.toml.'
    )
    return Blocked(Reason.NOT_LOGGED_IN, detail)


class BuiltIn(Agent):
    def prepare(self, settings: AgentSettings, read_base: ReadBase) -> None:
        self._adapter = adapter = ADAPTERS[self.profile.runtime](settings.account.home, settings.environ)
        self._programs = [installed_program(adapter, settings.runtime)]
        if interpreter := interpreter_of(self._programs[0]):
            if not (found := find_program(interpreter, settings.environ)):
                raise Blocked(
                    Reason.MISSING_TOOL, f"{adapter.name} needs {interpreter}, which is not on PATH."
                )
            self._programs.insert(0, found)
        self._choose_login()
        for path in self.profile.skills:
            if path.startswith(PERSONAL):
                self.materials.add_personal_skill(path, adapter.skills)
        if self.assignment.purpose is Purpose.VERIFY:
            self._add_repository_instructions(read_base)

    def _choose_login(self) -> None:
        """A key or address that the workspace lets in is for the project's code, unless there is no login."""
        adapter = self._adapter
        has_own_key = any(map(self.variables.get, adapter.key_variables))
        self._lends_login = not has_own_key and adapter.logged_in()
        withheld: tuple[str, ...] = ()
        if self._lends_login:
            withheld = (*adapter.key_variables, *adapter.address_variables)
        elif has_own_key:
            withheld = adapter.key_variables
        elif not any(map(self.confinement.variables.get, adapter.key_variables)):
            raise not_logged_in(adapter, self.profile.account)
        self._strays = [name for name in withheld if name not in self.variables]

    def _add_repository_instructions(self, read_base: ReadBase) -> None:
        """As they were at the base: the candidate's own are the worker's words."""
        for folder in dict.fromkeys([".", self.assignment.contract.workdir]):
            for name in _REPOSITORY_INSTRUCTIONS:
                self.materials.instructions.update(read_base(str(Path(folder, name))))

    def run(
        self, folder: AgentFolder, review: Review | None, on_start: OnStart
    ) -> tuple[RunFacts, bytes | None]:
        adapter, confinement, watch = self._adapter, self.confinement, self.watch()
        watch.first_output = limits.FIRST_OUTPUT_SECONDS
        guidance = self.materials.lay_out(folder)
        start = confinement.start
        if review:
            prompt = prompts.verifier_prompt(self.assignment, review, guidance, None, confinement.checkout)
            if adapter.verifies_from_outside:
                # The empty `.git` ends the CLI's search for configuration in the folders above.
                start = folder.write("desk/.git/.keep", "").parents[1]
        else:
            prompt = prompts.worker_prompt(self.assignment, guidance, None)
        launch = self._launch(folder, verifying=review is not None)
        arguments, variables = adapter.launch(launch)
        command = [*map(str, self._programs), *arguments]
        logins = self._lend_logins(folder)
        with confinement.log.stream("agent") as output:
            session = Session(launch.limits, watch, output.write, self.secrets, on_start)
            listener = Listener(adapter, session, folder, logins)
            ended = confinement.run(
                ["/bin/sh", "-c", _ENTER, adapter.name, str(start), " ".join(self._strays), *command],
                watch,
                listener.stdout,
                listener.stderr,
                stdin=adapter.escape(prompt, start).encode(),
                env={**self.variables, **variables},
                access=Access(read=self._shown(), write=[folder.path]),
            )
            facts = listener.facts(ended)
        return facts, (answers.verifier_report if review else answers.work_report)(session.answer)

    def _launch(self, folder: AgentFolder, verifying: bool) -> Launch:
        variables = {**self.confinement.variables, **self.variables}
        return Launch(
            folder=folder,
            checkout=self.confinement.checkout,
            verifying=verifying,
            model=None if self.profile.model == DEFAULT else self.profile.model,
            servers=behind_scripts(self.servers, folder),
            limits=self.assignment.contract.limits,
            variables={name: value for name, value in variables.items() if name not in self._strays},
            secrets=self.secrets,
            sandboxed=self.confinement.sandbox.kind is not SandboxKind.NONE,
        )

    def _lend_logins(self, folder: AgentFolder) -> list[LentLogin]:
        logins = self._adapter.logins() if self._lends_login else {}
        try:
            return [LentLogin(login, folder, name, self.secrets) for name, login in logins.items()]
        except (ValueError, PermissionError):
            detail = f"The login of {self._adapter.name} cannot be read. {self._adapter.how_to_log_in}."
            raise Blocked(Reason.NOT_LOGGED_IN, detail) from None

    def _shown(self) -> list[Path]:
        """The CLI, its MCP servers, and any key file that the account's variables name."""
        named = existing_files(self.variables.values())
        return [*self._programs, *named, *paths_for(self.servers, self.confinement)]
