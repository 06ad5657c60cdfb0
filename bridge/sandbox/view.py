"""What is hidden from a confined command, and what is shown again so that its tools work.

Homes, temporary folders and `/run` hold keys, logins and agent sockets under more names than a list could
know, so they are hidden whole. Only toolchains, and what a command or an allowed variable names, come back.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from bridge.sandbox import toolchains
from bridge.sandbox.homes import known_homes
from bridge.sandbox.naming import Named
from bridge.sandbox.rules import Right, Rule, right_in

_TEMPORARY = ("/tmp", "/var/tmp")
_PRIVATE = ("/home", "/Users", "/root", "/mnt/c/Users", "/run", "/var/folders")
_SYSTEM_NEEDS = ("/etc/resolv.conf", "/run/current-system", "/run/opengl-driver", "/run/nscd")
# Even without capabilities, root owns these.
_ROOTS_OWN = ("/etc/shadow", "/etc/shadow-", "/etc/ssh", "/etc/ssl/private")
_CONTAINER_SOCKETS = ("/var/snap/lxd/common", "/var/lib/lxd", "/var/lib/incus")
_NEVER_IN_HOME = (".ssh", ".gnupg", ".cargo/credentials", ".cargo/credentials.toml")
_SCRIPTS = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar")
_SOCKET_FOLDER = re.compile(r"\.\w+-unix|ssh-.*|tmux-.*|gpg-.*|com\.apple\..*")


class View:
    def __init__(self, user_home: Path, hidden: Iterable[Path], writable: Iterable[Path]) -> None:
        """What lies in a `writable` folder, such as a link or a `#!` line, makes nothing else readable."""
        self.rules: list[Rule] = []
        self._writable = tuple(f"{folder}/" for folder in writable)
        self._home = user_home.resolve()
        self._temporary = _folders(*_TEMPORARY)
        private = (_folders(*_TEMPORARY, *_PRIVATE, Path.home()) | {self._home}) - {Path("/")}
        self._covered = dict.fromkeys(private, Right.PRIVATE)
        guarded: list[Path | str] = [
            *known_homes(),
            *_CONTAINER_SOCKETS,
            *(_ROOTS_OWN if os.geteuid() == 0 else ()),
        ]
        guarded += [user_home / name for name in _NEVER_IN_HOME]
        guarded += filter(None, [os.environ.get("SSH_AUTH_SOCK")])
        self._covered |= {Path(os.path.realpath(p)): Right.HIDE for p in {*guarded, *hidden} if _exists(p)}
        self._rights = {str(path): right for path, right in self._covered.items()}
        self.rules += [Rule(path, right) for path, right in self._covered.items()]
        self.rules += self._showing([user_home])

    def for_environment(self, environment: Mapping[str, str]) -> list[Rule]:
        programs = filter(self._is_trusted, environment["PATH"].split(os.pathsep))
        values = [value for name, value in environment.items() if name not in ("PATH", "HOME")]
        named = {path for value in values for path in value.removeprefix("file://").split(os.pathsep)}
        named = {path for path in named if path.startswith("/") and self._is_trusted(path)}
        others = [*named, *_SYSTEM_NEEDS, *(f"{self._home}/{name}" for name in toolchains.IN_HOME)]
        rules = self._reaching(_steps_to_tools(_versions(programs), _versions(others)))
        return rules + self._showing(
            folder for path in named for folder in self._temporary_folder(Path(path))
        )

    def for_command(self, named: Named) -> list[Rule]:
        """One of the node's own choosing: the programs that it runs, and the folders around them."""
        paths = [folder for path in named.paths for folder in self._temporary_folder(path)]
        # Such as the patch in `git apply /tmp/fix.patch`.
        paths += [path for path in named.inputs if path.resolve().parent in self._temporary - {self._home}]
        tools = self.tools(named.programs)
        return self._showing([*paths, *(tool.resolve().parent for tool in tools)]) + self.for_programs(tools)

    def for_check(self, named: Named, owners: Set[Path]) -> list[Rule]:
        """Its words come from the server, so they open no home folder. `owners` are programs that may."""
        tools = [tool for tool in self.tools(named.programs) if tool in owners or _is_program(tool)]
        paths = [folder for path in named.paths for folder in self._temporary_folder(path)]
        asked = self._showing(paths) + self.for_programs(tools)
        granted = self.for_programs(owners & {*tools})
        return granted + [rule for rule in asked if self._is_temporary(rule.path)]

    def for_programs(self, paths: Iterable[Path]) -> list[Rule]:
        found = [path for path in paths if _exists(path) and self._is_trusted(path)]
        installed = [needed for path in found if path.is_file() for needed in toolchains.of_program(path)]
        return self._showing([*found, *installed])

    def _showing(self, paths: Iterable[Path]) -> list[Rule]:
        return self._reaching(_steps(paths))

    def _reaching(self, steps: frozenset[Path]) -> list[Rule]:
        """Make these readable. What is hidden outright stays so."""
        inside = steps.difference(self._covered)
        return [Rule(step, Right.READ) for step in inside if right_in(self._rights, step) is Right.PRIVATE]

    def tools(self, programs: Iterable[Path]) -> list[Path]:
        """A script among the user's dot files, such as one that exports keys, is not taken for one."""
        return [
            path
            for path in filter(self._is_trusted, programs)
            if not str(path).startswith(f"{self._home}/.") or path.parent.name == "bin"
        ]

    def _is_trusted(self, path: Path | str) -> bool:
        return not f"{path}/".startswith(self._writable)

    def _is_temporary(self, path: Path) -> bool:
        around = [folder for folder in self._covered if folder in path.parents]
        return max(around, key=lambda folder: len(folder.parts)) in self._temporary

    def _temporary_folder(self, path: Path) -> list[Path]:
        """All of `/tmp/NAME` for a path below it: what a throwaway script needs lies around it."""
        if path.is_relative_to(self._home) and self._home not in self._temporary:
            return []
        for root in {*map(str, self._temporary), *_TEMPORARY}:
            name = str(path).removeprefix(f"{root}/").partition("/")[0]
            if path.is_absolute() and name and not _SOCKET_FOLDER.fullmatch(name):
                # A plain file there is more likely one that the command means to write.
                return [Path(root, name)] if _exists(Path(root, name)) and Path(root, name).is_dir() else []
        return []


def _is_program(file: Path) -> bool:
    """Whoever writes a check must not read any file of the owner's by trying to run it."""
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(2) == b"#!" or file.suffix in _SCRIPTS or os.access(file, os.X_OK)
    return False


def _exists(path: Path | str) -> bool:
    """Unlike `Path.exists`, never raises: the path may be anything that a command holds."""
    return os.path.exists(path)  # noqa: PTH110


@cache
def _folders(*paths: Path | str) -> frozenset[Path]:
    return frozenset(Path(path).resolve() for path in paths if _exists(path))


def _versions(paths: Iterable[str]) -> frozenset[tuple[str, int, int]]:
    """Those that exist, each with what changes when a program is installed there or a link is turned."""
    found = set()
    for path in paths:
        with suppress(OSError, ValueError):
            status = os.stat(path)  # noqa: PTH116
            found.add((path, status.st_ino, status.st_mtime_ns))
    return frozenset(found)


@lru_cache(maxsize=32)
def _steps_to_tools(
    programs: frozenset[tuple[str, int, int]], others: frozenset[tuple[str, int, int]]
) -> frozenset[Path]:
    needed = [path for folder, _, _ in programs for path in toolchains.needed_by(Path(folder))]
    return _steps([*needed, *(Path(path) for path, _, _ in others)])


def _steps(paths: Iterable[Path]) -> frozenset[Path]:
    return frozenset(step for path in paths if _exists(path) for step in _route(path))


def _route(path: Path) -> Iterator[Path]:
    """Each link that is followed on the way to an existing `path`, then where it really is."""
    if path.resolve() == path:
        yield path
        return
    reached = Path("/")
    for depth, part in enumerate(path.parts[1:], 2):
        reached = reached.parent if part == ".." else reached / part
        if reached.is_symlink():
            yield reached
            yield from _route(reached.parent.joinpath(reached.readlink(), *path.parts[depth:]))
            return
    yield reached
