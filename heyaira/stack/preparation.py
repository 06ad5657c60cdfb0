"""Bringing a home's stored state up to the installed version, before the stack starts."""

import hashlib
import json
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bridge.home import write_privately
from heyaira.home import Home
from heyaira.stack.alone import servers_alone
from heyaira.stack.errors import StackError
from heyaira.stack.launch import Launch

Announce = Callable[[str], None]

_MIGRATIONS = {
    "workflow": "migrations/*.py",
    "django": "contrib/*/migrations/*.py",
    "oauth2_provider": "migrations/*.py",
    "axes": "migrations/*.py",
}


def schema_digest() -> str:
    """Changes whenever an upgrade may bring migrations, ours or a library's. Imports none of them."""
    digest = hashlib.sha256()
    for package, pattern in _MIGRATIONS.items():
        spec = find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or ():
            for migration in sorted(Path(folder).glob(pattern)):
                digest.update(migration.read_bytes())
    return digest.hexdigest()


def stamp_file(home: Home) -> Path:
    """What the last preparation was for."""
    return home.server / "prepared.json"


def read_record(file: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged, since a preparation writes it anew."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def enrolled_elsewhere(home: Home) -> dict[str, Any]:
    """The credentials of a home that is another server's node. Empty for any other home."""
    node = read_record(home.node)
    is_embedded = node.get("name") == "local" and (home.client.exists() or stamp_file(home).exists())
    return {} if is_embedded else node


def refuse_enrolled(home: Home) -> None:
    """A home holds one node's credentials, and the local node's would replace them."""
    if node := enrolled_elsewhere(home):
        raise StackError(
            f"This home is the node '{node.get('name')}' of {node.get('url')}. Use that server with "
            "`heyaira login`, or give the embedded stack another HEYAIRA_HOME."
        )


def prepare(launch: Launch, announce: Announce, *, force: bool = False) -> bool:
    """Migrate and issue the local credentials, if anything has changed. True if it had."""
    home, url = launch.home, launch.settings.url
    last = read_record(stamp_file(home))
    schema = schema_digest()
    whole = all(
        (*map(read_record, (home.client, home.node)), home.receipt_key.exists(), launch.signing_key.exists())
    )
    needed = force or not whole or (last.get("schema"), last.get("setup")) != (schema, _setup_digest(launch))
    if needed:
        from importlib.metadata import version

        if last and last.get("schema") != schema:
            announce(f"Upgrading the stored state. Backup: {_back_up(launch, last.get('version', '0'))}")
        _migrate(launch)
        stamp = {"version": version("heyaira"), "schema": schema, "setup": _setup_digest(launch)}
        write_privately(stamp_file(home), json.dumps(stamp))
    for file in (home.client, home.node):
        if (record := read_record(file)).get("url") != url:
            write_privately(file, json.dumps(record | {"url": url}, indent=2))
    return needed


def require_given_servers(launch: Launch) -> None:
    """Said at once, a wrong address is one line; left to the processes, it is a long wait."""
    if len(launch.embedded) < 2:
        from heyaira.stack import connections

        if "postgres" not in launch.embedded:
            connections.ask_database(launch.database_url, "SELECT 1")
        if "redis" not in launch.embedded:
            connections.require_redis(launch.redis_url)


def _setup_digest(launch: Launch) -> str:
    """Of all that the local credentials depend on. A database made anew at the same address differs too."""
    if "postgres" in launch.embedded:
        identity = (launch.postgres.data / "PG_VERSION").stat().st_mtime_ns
    else:
        from heyaira.stack.connections import ask_database

        identity = ask_database(
            launch.database_url, "SELECT coalesce(to_regclass('django_migrations')::oid, 0)"
        )
    setup = [identity, launch.database_url, launch.redis_url, launch.secret_key, str(launch.signing_key)]
    return hashlib.sha256(json.dumps(setup).encode()).hexdigest()


def _back_up(launch: Launch, written_by: str) -> Path:
    from heyaira.stack import archive

    archive.refuse_newer(written_by, f"The state in {launch.home.path}")
    with servers_alone(launch):
        return archive.keep_backup(launch, "before-upgrade")


def _migrate(launch: Launch) -> None:
    home, url = launch.home, launch.settings.url
    answer = home.server / "local.json"
    with servers_alone(launch):
        launch.server("prepare", "--local", str(answer)).run("prepare the database")
    local = json.loads(answer.read_bytes())
    write_privately(home.client, json.dumps({"url": url, "token": local["token"]}, indent=2))
    write_privately(home.node, json.dumps({"url": url, **local["node"]}, indent=2))
    write_privately(home.receipt_key, local["public_key"])
    answer.unlink()
