"""What `bridge.toml` may hold."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from workflow.protocol import limits
from workflow.protocol.contract import DEFAULT
from workflow.protocol.schema import Input, digest_of
from workflow.protocol.text import Command, Glob, Name, RepositoryPath

BUILT_IN_RUNTIMES = ("claude", "codex", "gemini", "opencode")


def _absolute(path: Path) -> Path:
    try:
        expanded = path.expanduser()
    except RuntimeError:
        raise ValueError("names a home folder that does not exist") from None
    if not expanded.is_absolute():
        raise ValueError("must be an absolute path, or start with ~")
    return expanded


def _not_an_option(text: str) -> str:
    if text.startswith("-"):
        raise ValueError("must be a Git remote's name or address")
    return text


def _variable_name(text: str) -> str:
    if not (text.isascii() and text.isidentifier()):
        raise ValueError("must be a variable's name alone, such as DATABASE_URL")
    return text


LocalPath = Annotated[Path, AfterValidator(_absolute)]
Remote = Annotated[Glob, AfterValidator(_not_an_option)]
Variable = Annotated[str, AfterValidator(_variable_name)]


class Settings(Input):
    """The part of a workspace's policy that shapes a run, and so is frozen into each contract by digest."""

    setup: str | None = None
    """Runs in each checkout."""
    copy_files: list[RepositoryPath] = Field(default=[], alias="copy")
    """Untracked files that a checkout needs. Never committed."""
    env: list[Variable] = []
    """Variables that are let through."""
    read: list[LocalPath] = []
    """Files and folders that the sandbox shows although it would hide them, such as data in a home folder."""
    sandbox: Literal["auto", "none"] = "auto"

    @property
    def settings_digest(self) -> str:
        copy, env, read = sorted(self.copy_files), sorted(self.env), sorted(map(str, self.read))
        return digest_of([self.setup or None, [*copy], [*env], [*read], self.sandbox])


class Workspace(Settings):
    path: LocalPath | None = None
    url: Remote | None = None
    project: Name = DEFAULT
    runtimes: list[Name] = []
    accounts: list[Name] = [DEFAULT]
    push: Remote | None = None
    """Result branches also go to this remote."""
    backup: Remote | None = None
    """Every attempt's refs and evidence go to this remote when their task comes to rest."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("a workspace needs either a path or a url")
        return self

    @property
    def settings(self) -> Settings:
        return Settings.model_construct(**{name: getattr(self, name) for name in Settings.model_fields})

    def with_settings(self, settings: Settings) -> Self:
        return self.model_copy(update=dict(settings))


class Runtime(Input):
    command: Command | None = None
    """Any program as an agent, run by `sh -c`."""
    program: LocalPath | None = None
    """For a built-in runtime whose CLI is not on PATH."""

    @property
    def command_digest(self) -> str | None:
        return digest_of(self.command) if self.command else None


class Account(Input):
    home: LocalPath | None = None
    """The folder that holds this login. Left out: the CLI's usual one."""
    env: list[Variable] = []
    """Variables that only this account's agent gets, such as an API key or a provider's address."""


class McpServer(Input):
    command: Command | None = None
    args: list[str] = []
    url: Glob | None = None
    env: list[Variable] = []
    """Variables that the server's program gets."""
    bearer_token_env: Variable | None = None
    """The variable that holds the token for `url`."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("an MCP server needs either a command or a url")
        return self


class Hook(Input):
    """Run by `sh -c` when a task comes to rest, with the announcement as JSON on stdin."""

    command: Command
    on: list[Literal["done", "blocked", "cancelled", "changes_requested"]] | None = None
    """Left out: every rest."""
    workspaces: list[Name] | None = None
    """Left out: every workspace."""


class Policy(Input):
    slots: Annotated[int, Field(ge=1, le=limits.SLOTS, strict=True)] = 1
    workspaces: dict[Name, Workspace] = {}
    runtimes: dict[Name, Runtime] = {}
    accounts: dict[Name, dict[Name, Account]] = {}
    """By runtime, then by name: `[accounts.claude.work]`."""
    mcp_servers: dict[Name, McpServer] = {}
    hooks: dict[Name, Hook] = {}

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for name, runtime in self.runtimes.items():
            if name in BUILT_IN_RUNTIMES and runtime.command:
                raise ValueError(f"runtimes.{name} is built in; give it a program, or choose another name")
            if name not in BUILT_IN_RUNTIMES and not runtime.command:
                raise ValueError(f"runtimes.{name} needs a command")
        known = [*BUILT_IN_RUNTIMES, *(name for name in self.runtimes if name not in BUILT_IN_RUNTIMES)]
        named = [(f"workspaces.{name}.runtimes", each.runtimes) for name, each in self.workspaces.items()]
        for where, names in [*named, ("accounts", list(self.accounts))]:
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"{where}: unknown runtime '{unknown[0]}'. Known: {', '.join(known)}.")
        return self

    def runtime(self, name: str) -> Runtime:
        return self.runtimes.get(name) or Runtime()

    def account(self, runtime: str, name: str) -> Account | None:
        """Every runtime has its `default` account without being told."""
        return self.accounts.get(runtime, {}).get(name) or (Account() if name == DEFAULT else None)
