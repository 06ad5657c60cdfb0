"""The embedded Redis. It carries doorbells only, so it keeps nothing on disk."""

from pathlib import Path

from bridge import programs
from bridge.home import write_privately
from heyaira.stack.command import Command
from heyaira.stack.ports import LOOPBACK, answers

PACKAGE = "redis-server=8"


class Redis:
    def __init__(self, folder: Path, port: int, password: str) -> None:
        self.folder = folder
        self.port = port
        self.password = password
        self.url = f"redis://:{password}@{LOOPBACK}:{port}/0"

    def create(self) -> None:
        programs.fetch(PACKAGE)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        # In a file, because any user can read a command line.
        settings = f'bind {LOOPBACK}\nport {self.port}\nrequirepass {self.password}\nsave ""\nhz 1\n'
        write_privately(self.folder / "redis.conf", settings)

    def command(self) -> Command:
        program = programs.fetch(PACKAGE) / "bin" / "redis-server"
        return Command([str(program), "./redis.conf"], cwd=self.folder, env={"LC_ALL": "C"})

    def is_ready(self, pid: int) -> bool:
        return answers(self.port)
