"""One start of the stack: its settings, its secrets, and the command of each process."""

import json
import os
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

from bridge.home import write_privately
from heyaira.home import Home
from heyaira.stack.command import PYTHON, Command
from heyaira.stack.errors import StackError
from heyaira.stack.ports import LOOPBACK, free_port
from heyaira.stack.postgres import Postgres
from heyaira.stack.redis import Redis

# All that the server takes from the shell, apart from HEYAIRA_*. The rest may belong to the user's project.
_SERVER_VARIABLES = ("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_SERVER_SECRETS = ("HEYAIRA_DATABASE_URL", "HEYAIRA_REDIS_URL", "HEYAIRA_SECRET_KEY")
GIVEN = (*_SERVER_SECRETS, "HEYAIRA_SIGNING_KEY_FILE", "HEYAIRA_PUBLIC_URL", "HEYAIRA_LEASE_SECONDS")
_CLIENT_VARIABLES = ("HEYAIRA_URL", "HEYAIRA_TOKEN")


@dataclass(frozen=True)
class Settings:
    port: int
    postgres_port: int
    redis_port: int
    given: dict[str, str]
    """Those of `GIVEN` that the user set. Each replaces what the home would provide."""

    @classmethod
    def last(cls, home: Home) -> "Settings | None":
        try:
            return cls(**json.loads((home.stack / "settings.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    @classmethod
    def choose(cls, home: Home, port: int, given: dict[str, str]) -> "Settings":
        last = cls.last(home)
        postgres_port = free_port(last.postgres_port if last else None)
        return cls(
            port, postgres_port, free_port(last.redis_port if last else None, but=postgres_port), given
        )

    def save(self, home: Home) -> None:
        if self != self.last(home):
            write_privately(home.stack / "settings.json", json.dumps(asdict(self)))

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def public_url(self) -> str:
        return self.given.get("HEYAIRA_PUBLIC_URL", self.url).rstrip("/")


def given_settings(public_url: str | None = None) -> dict[str, str]:
    given = {name: value for name in GIVEN if (value := os.environ.get(name))}
    lease = given.get("HEYAIRA_LEASE_SECONDS")
    if lease and not (lease.isdecimal() and int(lease)):
        raise StackError(f"HEYAIRA_LEASE_SECONDS must be a whole number of seconds, not '{lease}'.")
    if key_file := given.get("HEYAIRA_SIGNING_KEY_FILE"):
        given["HEYAIRA_SIGNING_KEY_FILE"] = str(Path(key_file).absolute())
    return given | ({"HEYAIRA_PUBLIC_URL": public_url} if public_url else {})


class Launch:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        given = settings.given
        self.signing_key = Path(given.get("HEYAIRA_SIGNING_KEY_FILE", home.server / "signing-key.pem"))
        self.secret_key_file = home.server / "secret-key"
        self.secret_key = given.get("HEYAIRA_SECRET_KEY") or _secret(self.secret_key_file)
        self.postgres = Postgres(
            home.server / "postgres", settings.postgres_port, _secret(home.server / "postgres-password")
        )
        self.redis = Redis(
            home.server / "redis", settings.redis_port, _secret(home.server / "redis-password")
        )
        self.database_url = given.get("HEYAIRA_DATABASE_URL", self.postgres.url)
        self.redis_url = given.get("HEYAIRA_REDIS_URL", self.redis.url)

    @property
    def embedded(self) -> dict[str, Postgres | Redis]:
        postgres = {} if "HEYAIRA_DATABASE_URL" in self.settings.given else {"postgres": self.postgres}
        redis = {} if "HEYAIRA_REDIS_URL" in self.settings.given else {"redis": self.redis}
        return {**postgres, **redis}

    def ready_file(self, name: str) -> Path:
        return self.home.stack / f"{name}.ready"

    def commands(self, listener: int) -> dict[str, Command]:
        return {name: server.command() for name, server in self.embedded.items()} | {
            "web": self.server("web", "--fd", str(listener), inherits=(listener,)),
            "worker": self.server("worker"),
            "bridge": self._bridge(),
        }

    def server(self, role: str, *arguments: str, inherits: tuple[int, ...] = ()) -> Command:
        env = {
            name: value
            for name, value in os.environ.items()
            if name in _SERVER_VARIABLES or (name.startswith("HEYAIRA_") and name not in _CLIENT_VARIABLES)
        } | {
            "HEYAIRA_DATABASE_URL": self.database_url,
            "HEYAIRA_REDIS_URL": self.redis_url,
            "HEYAIRA_SECRET_KEY": self.secret_key,
            "HEYAIRA_SIGNING_KEY_FILE": str(self.signing_key),
            "HEYAIRA_PUBLIC_URL": self.settings.public_url,
            "HEYAIRA_READY_FILE": str(self.ready_file(role)),
        }
        return Command([*PYTHON, "heyaira.server", role, *arguments], self.home.stack, env, inherits=inherits)

    def _bridge(self) -> Command:
        """The Bridge keeps the shell's variables, because its policy may let any of them through."""
        env = {k: v for k, v in os.environ.items() if k not in _SERVER_SECRETS + _CLIENT_VARIABLES}
        env |= {"HEYAIRA_HOME": str(self.home.path), "HEYAIRA_READY_FILE": str(self.ready_file("bridge"))}
        return Command([*PYTHON, "heyaira", "bridge", "run"], self.home.stack, env)


def _secret(path: Path) -> str:
    if not path.exists():
        write_privately(path, secrets.token_hex(32))
    if secret := path.read_text().strip():
        return secret
    raise StackError(f"{path} is empty. Put it back, or use `heyaira restore`.")
