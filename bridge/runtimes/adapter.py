"""What HeyAira must know of one agent CLI. Each file in `clis/` says it for one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from bridge.errors import Blocked
from bridge.runtimes.folder import AgentFolder
from bridge.runtimes.logins import Login, secrets_by_name
from bridge.runtimes.mcp_servers import Connection
from bridge.runtimes.session import Session
from bridge.supervision.masking import Secrets
from workflow.protocol.contract import Limits
from workflow.protocol.reasons import Reason

Json = dict[str, Any]

VERDICT_SCHEMA = Path(__file__).parents[1] / "prompts/verdict.schema.json"


@dataclass(frozen=True)
class Launch:
    folder: AgentFolder
    """Becomes the CLI's home for this run, so that it loads nothing personal and changes no setting."""
    checkout: Path
    verifying: bool
    model: str | None
    servers: Mapping[str, Connection]
    limits: Limits
    variables: Mapping[str, str]
    """The environment that the CLI will have."""
    secrets: Secrets
    sandboxed: bool

    def lend_settings(self, name: str, settings: Json, dump: Callable[[Json], str]) -> None:
        self.secrets.add_keys(secrets_by_name(settings))
        self.folder.write(name, dump(settings))


class Adapter(ABC):
    """One account of one CLI, for one run."""

    name: ClassVar[str]
    package: ClassVar[str]
    how_to_log_in: ClassVar[str]
    home_variable: ClassVar[str]
    """The variable by which the CLI is given another account's folder."""
    other_folder_variables: ClassVar[tuple[str, ...]] = ()
    usual_home: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]
    """Those that stand in for a login, or override it."""
    address_variables: ClassVar[tuple[str, ...]]
    """Those that would send the login to another server."""
    measures_cost: ClassVar[bool] = False
    verifies_from_outside: ClassVar[bool] = False
    """No flag keeps a folder's agent configuration out, so the verifier starts in an empty one."""
    journals: ClassVar[str | None] = None
    """A glob for the CLI's session files, if only they tell usage while it runs."""

    def __init__(self, home: Path | None, environ: Mapping[str, str]) -> None:
        self.account_home, self.environ = home, environ
        self.user_home = Path(environ.get("HOME") or Path.home())
        self.chosen_home = home or (Path(named) if (named := environ.get(self.home_variable)) else None)
        self.home = self.chosen_home or self.user_home / self.usual_home

    @property
    def skills(self) -> Path:
        """The folder of the account's personal skills."""
        return self.home / "skills"

    @abstractmethod
    def logins(self) -> dict[str, Login]:
        """The account's logins, by the name that each one's copy has in the run's folder."""

    @abstractmethod
    def logged_in(self) -> bool:
        """By the account's files alone. Only the provider's first reply proves it."""

    @abstractmethod
    def launch(self, run: Launch) -> tuple[list[str], dict[str, str]]:
        """Write the CLI's settings, and return its arguments and variables. The prompt comes on stdin."""

    @abstractmethod
    def take(self, event: Json, session: Session) -> bool:
        """One line of stdout. False if the event is unknown."""

    def escape(self, prompt: str, start: Path) -> str:
        """For a CLI that would read part of the prompt as its own syntax."""
        return prompt

    def take_stderr(self, line: str, session: Session) -> None:
        session.remark(line)

    def take_journal(self, entry: Json, session: Session) -> None:
        raise NotImplementedError

    def exited(self, code: int | None, session: Session) -> None:
        """For a CLI that says something by its exit code alone."""
        return


def read_settings(path: Path, parse: Callable[[str], Any], *names: str) -> Json:
    """Those of an account's settings that say which provider and model it uses. With no `names`, all."""
    try:
        text = path.read_text("utf-8-sig")
        settings = parse(text) if text.strip() else {}
        return {name: settings[name] for name in names or settings if name in settings}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise Blocked(
            Reason.PREPARATION_FAILED, f"The account's {path.name} cannot be read: {error}"
        ) from None


def json_with_comments(text: str) -> Any:
    import json5

    return json5.loads(text)
