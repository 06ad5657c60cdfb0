"""The embedded Postgres: one small, durable cluster on loopback."""

import os
import pwd
import shutil
import sys
from pathlib import Path

from bridge import programs
from heyaira.stack.command import Command
from heyaira.stack.ports import LOOPBACK

NEWEST_MAJOR = "18"

_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",  # A socket's path has a length limit; a home's has none.
    "shared_buffers": "32MB",
    "max_connections": "200",
    "max_wal_size": "256MB",
    "min_wal_size": "32MB",
    "jit": "off",
    "random_page_cost": "1.1",
    # Each of these saves an idle process, or its wake-ups.
    "io_method": "sync",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_logical_replication_workers": "0",
    "bgwriter_delay": "10s",
    "wal_writer_delay": "10s",  # Every commit flushes its own log.
    "autovacuum_naptime": "3min",
    "log_checkpoints": "off",
}
_INITDB = (
    *("--username=heyaira", "--auth=reject", "--encoding=UTF8", "--no-instructions"),
    *("--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
)


class Postgres:
    def __init__(self, data: Path, port: int, password: str) -> None:
        self.data = data
        self.pid_file = data / "postmaster.pid"
        self.port = port
        self.password = password
        self.url = f"postgresql://heyaira:{password}@{LOOPBACK}:{port}/heyaira"

    @property
    def package(self) -> str:
        """A cluster keeps the major version that made it, since no other can read its files."""
        version = self.data / "PG_VERSION"
        return f"postgresql={version.read_text().strip() if version.exists() else NEWEST_MAJOR}"

    def create(self) -> None:
        """Fetch the programs and make the cluster, unless that is done. No half-made cluster is ever seen."""
        programs.fetch(self.package)
        if self.data.exists():
            return
        draft = self.data.with_name(f"{self.data.name}.new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if owner := _unprivileged():
            os.chown(draft, owner.pw_uid, owner.pw_gid)
        self._command(draft, "initdb", *_INITDB).run("set up Postgres")
        (draft / "pg_hba.conf").write_text(f"host all all {LOOPBACK}/32 scram-sha-256\n")
        # Stretching adds nothing to a long random password, and would slow every connection.
        sql = f"SET scram_iterations = 1; ALTER ROLE heyaira PASSWORD '{self.password}'\n"
        sql += "CREATE DATABASE heyaira\n"
        alone = self._command(draft, "postgres", "--single", "-c", "exit_on_error=on", "postgres")
        alone.run("set up Postgres", stdin=sql)
        draft.rename(self.data)

    def command(self, **overrides: str) -> Command:
        settings = _SETTINGS | {"port": str(self.port)} | overrides
        options = [f"--{name}={value}" for name, value in settings.items()]
        return self._command(self.data, "postgres", *options)

    def is_ready(self, pid: int) -> bool:
        try:
            lines = self.pid_file.read_bytes().splitlines()
        except FileNotFoundError:
            return False
        return lines[:1] == [b"%d" % pid] and lines[-1].strip() == b"ready"

    def _command(self, data: Path, name: str, *arguments: str) -> Command:
        owner = _unprivileged()
        # The process enters the folder as root. This name for it passes through no folder above,
        # so those stay closed to `nobody`.
        location = "/proc/self/cwd" if owner and sys.platform == "linux" else str(data)
        return Command(
            argv=[str(programs.fetch(self.package) / "bin" / name), *arguments],
            cwd=data,
            env={"PGDATA": location, "LC_ALL": "C", "TZ": "UTC"},
            owner=owner,
        )


def _unprivileged() -> pwd.struct_passwd | None:
    """Postgres refuses to run as root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None
