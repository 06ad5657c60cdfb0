"""A backup: one zip file that holds the database's dump and both keys."""

import json
import os
import tempfile
import zipfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from packaging.version import Version
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from bridge import programs
from bridge.home import write_privately
from heyaira.stack.command import Command
from heyaira.stack.connections import ask_database
from heyaira.stack.launch import Launch
from workflow.protocol.errors import BadInput

MANIFEST, DUMP, SIGNING_KEY, SECRET_KEY = "manifest.json", "database.dump", "signing-key.pem", "secret-key"


def write_backup(launch: Launch, target: Path) -> None:
    """The file appears whole or not at all, readable by its owner alone."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".heyaira-") as name:
        folder = Path(name).absolute()
        _client(launch, "pg_dump", "--format=custom", f"--file={folder / DUMP}").run("dump the database")
        manifest = {"heyaira": version("heyaira"), "created_at": datetime.now(UTC).isoformat()}
        draft = folder / "backup.zip"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                archive.writestr(MANIFEST, json.dumps(manifest))
                archive.writestr(SECRET_KEY, launch.secret_key)
                if launch.signing_key.exists():  # A restore may replace a database that has lost its key.
                    archive.write(launch.signing_key, SIGNING_KEY)
                archive.write(folder / DUMP, DUMP)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def keep_backup(launch: Launch, occasion: str) -> Path:
    launch.home.backups.mkdir(mode=0o700, exist_ok=True)
    target = launch.home.backups / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{occasion}.zip"
    write_backup(launch, target)
    return target


def unpack(source: Path, folder: Path) -> None:
    """Reads every byte, so that a damaged file is refused before anything changes."""
    try:
        with zipfile.ZipFile(source) as archive:
            archive.extractall(folder, members=[MANIFEST, DUMP, SIGNING_KEY, SECRET_KEY])
        refuse_newer(json.loads((folder / MANIFEST).read_bytes())["heyaira"], str(source))
    except (zipfile.BadZipFile, KeyError, EOFError, ValueError, TypeError):
        raise BadInput(f"{source} is not a HeyAira backup, or it is damaged.") from None


def refuse_newer(written_by: str, what: str) -> None:
    """Migrations go one way."""
    if Version(written_by) > Version(version("heyaira")):
        raise BadInput(f"{what} was written by HeyAira {written_by}. Upgrade to that version first.")


def load(launch: Launch, unpacked: Path) -> None:
    """One transaction replaces the database, so a failure leaves it as it was."""
    script = unpacked / "database.sql"
    options = ("--no-owner", "--no-privileges", f"--file={script}", str(unpacked / DUMP))
    _client(launch, "pg_restore", *options, connects=False).run("read the backup's dump")
    empty = "--command=DROP SCHEMA public CASCADE; CREATE SCHEMA public"
    options = ("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", empty)
    _client(launch, "psql", *options, f"--file={script}", "--command=ANALYZE").run("restore the database")
    write_privately(launch.signing_key, (unpacked / SIGNING_KEY).read_text())
    write_privately(launch.secret_key_file, (unpacked / SECRET_KEY).read_text())


def has_tables(launch: Launch) -> bool:
    return ask_database(launch.database_url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") > 0


def _client(launch: Launch, name: str, *arguments: str, connects: bool = True) -> Command:
    """A client program of the server's own major version, since no other is sure to suit it."""
    major = ask_database(launch.database_url, "SELECT current_setting('server_version_num')::int / 10000")
    parameters = conninfo_to_dict(launch.database_url)
    password = str(parameters.pop("password", ""))  # Any user can read a command line.
    database = [f"--dbname={make_conninfo('', **parameters)}", "--no-password"] if connects else []
    program = programs.fetch(f"postgresql={major}") / "bin" / name
    return Command([str(program), *database, *arguments], launch.home.stack, {"PGPASSWORD": password})
