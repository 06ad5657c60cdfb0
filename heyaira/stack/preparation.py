"""Bringing a home's stored state up to the installed version, before the stack starts."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import workflow
from bridge.home import write_privately
from heyaira.home import Home
from heyaira.stack.errors import StackError
from heyaira.stack.launch import Launch
from heyaira.stack.pids import GLANCE_SECONDS, PidFile, end_processes
from heyaira.stack.readiness import failure_of

Announce = Callable[[str], None]


def schema_digest() -> str:
    """Changes whenever an upgrade may bring migrations, ours or a library's. Needs no Django."""
    digest = hashlib.sha256()
    for migration in sorted((Path(workflow.__file__).parent / "migrations").glob("*.py")):
        digest.update(migration.read_bytes())
    for library in ("django", "oauth2_provider", "axes"):
        folder = Path(find_spec(library).origin).parent  # type: ignore[union-attr, arg-type]
        pattern = "contrib/*/migrations/*.py" if library == "django" else "migrations/*.py"
        digest.update(" ".join(sorted(file.name for file in folder.glob(pattern))).encode())
    return digest.hexdigest()


def prepared(home: Home) -> dict[str, str]:
    """What the last preparation was for."""
    try:
        return dict(json.loads(stamp_file(home).read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def stamp_file(home: Home) -> Path:
    return home.server / "prepared.json"


def prepare(launch: Launch, announce: Announce) -> None:
    home = launch.home
    last = prepared(home)
    setup = [launch.database_url, launch.redis_url, launch.secret_key, str(launch.signing_key)]
    wanted = {"schema": schema_digest(), "setup": hashlib.sha256(json.dumps(setup).encode()).hexdigest()}
    files = (home.client, home.node, home.receipt_key, launch.signing_key)
    if last != wanted or not all(file.exists() for file in files):
        with servers_alone(launch):
            if last and last["schema"] != wanted["schema"]:
                from heyaira.stack.archive import keep_backup

                announce(f"Upgrading the stored state. Backup: {keep_backup(launch, 'before-upgrade')}")
            _migrate(launch)
        write_privately(stamp_file(home), json.dumps(wanted))
    for file in (home.client, home.node):
        content = json.loads(file.read_bytes())
        if content["url"] != launch.settings.url:
            write_privately(file, json.dumps(content | {"url": launch.settings.url}, indent=2))


def _migrate(launch: Launch) -> None:
    home, url = launch.home, launch.settings.url
    answer = home.server / "local.json"
    launch.server("prepare", "--local", str(answer)).run("prepare the database")
    local = json.loads(answer.read_bytes())
    write_privately(home.client, json.dumps({"url": url, "token": local["token"]}, indent=2))
    write_privately(home.node, json.dumps({"url": url, **local["node"]}, indent=2))
    write_privately(home.receipt_key, local["public_key"])
    answer.unlink()


@contextmanager
def servers_alone(launch: Launch) -> Iterator[None]:
    """The embedded Postgres and Redis for a moment, while the stack is down."""
    processes = {}
    try:
        launch.postgres.pid_file.unlink(missing_ok=True)
        for name, server in launch.embedded.items():
            server.create()
            with launch.home.log(name).open("ab") as log:
                processes[name] = PidFile(launch.home, name).start(server.command(), log.fileno())
        for name, server in launch.embedded.items():
            while not server.is_ready(processes[name].pid):
                if processes[name].poll() is not None:
                    raise StackError(failure_of(launch.home, name))
                time.sleep(GLANCE_SECONDS)
        yield
    finally:
        end_processes(launch.home)
        for process in processes.values():
            process.wait()
