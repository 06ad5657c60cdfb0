"""What is hidden from a confined command, and what is shown again so that its tools work.

Homes, temporary folders and `/run` hold keys, logins and agent sockets under more names than a list could
know, so they are hidden whole. Only toolchains, and what a command or an allowed variable names, come back.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from bridge.sandbox import toolchains
from bridge.sandbox.homes import known_homes
from bridge.sandbox.rules import Right, Rule, right_in
from workflow.protocol import limits

_TEMPORARY = ("/tmp", "/var/tmp")
_PRIVATE = ("/home", "/Users", "/root", "/mnt/c/Users", "/run", "/var/folders")
_SYSTEM_NEEDS = ("/etc/resolv.conf", "/run/current-system", "/run/opengl-driver", "/run/nscd")
# Even without capabilities, root owns these.
_ROOTS_OWN = ("/etc/shadow", "/etc/shadow-", "/etc/ssh", "/etc/ssl/private")
_CONTAINER_SOCKETS = ("/var/snap/lxd/common", "/var/lib/lxd", "/var/lib/incus")
_NEVER_IN_HOME = (".ssh", ".gnupg", ".cargo/credentials", ".cargo/credentials.toml")
_SOCKET_FOLDER = re.compile(r"\.\w+-unix|ssh-.*|tmux-.*|gpg-.*|com\.apple\..*")
_ABSOLUTE_PATH = re.compile(r"""/[^\s'"`;:|&<>(),\\]+""")
_SCRIPTS = frozenset({".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar"})


class View:
    def __init__(self, user_home: Path, hidden: Iterable[Path]) -> None:
        self.rules: list[Rule] = []
        self._home = user_home.resolve()
        self._temporary = _folders(_TEMPORARY)
        private = _folders([*_TEMPORARY, *_PRIVATE, user_home, Path.home()]) - {Path("/")}
        self._covered = dict.fromkeys(private, Right.PRIVATE)
        guarded = [*known_homes(), *_CONTAINER_SOCKETS, *(_ROOTS_OWN if os.geteuid() == 0 else ())]
        guarded += [user_home / name for name in _NEVER_IN_HOME]
        guarded += filter(None, [os.environ.get("SSH_AUTH_SOCK")])
        self._covered |= {Path(path).resolve(): Right.HIDE for path in [*guarded, *hidden] if _exists(path)}
        self.rules += [Rule(path, right) for path, right in self._covered.items()]
        self.rules += self.showing([user_home, *map(Path, _SYSTEM_NEEDS)])

    def showing(self, paths: Iterable[Path]) -> list[Rule]:
        """Rules that make paths readable, through any links on the way. What is hidden outright stays so."""
        steps = {step for path in paths if _exists(path) for step in _route(path)} - self._covered.keys()
        return [Rule(step, Right.READ) for step in steps if right_in(self._covered, step) is Right.PRIVATE]

    def for_environment(self, environment: Mapping[str, str]) -> list[Rule]:
        paths = [self._home / name for name in toolchains.IN_HOME]
        for name, value in environment.items():
            for path in map(Path, value.removeprefix("file://").split(os.pathsep)):
                if path.is_absolute() and name != "HOME":
                    paths += toolchains.needed_by(path) if name == "PATH" else [path]
                    paths += self._temporary_folder(path) if name != "PATH" else []
        return self.showing(paths)

    def for_command(self, argv: Iterable[str], with_folders: bool) -> list[Rule]:
        """The scripts that a command names, and their folders if the node itself chose the command."""
        paths: list[Path] = []
        for path in self._named(argv):
            paths += self._temporary_folder(path)
            if self._is_program(path):
                paths += [*toolchains.of_program(path), path.resolve().parent] if with_folders else [path]
        return self.showing(paths)

    def for_programs(self, paths: Iterable[Path]) -> list[Rule]:
        found = [path for path in paths if _exists(path)]
        installed = [needed for path in found if path.is_file() for needed in toolchains.of_program(path)]
        return self.showing([*found, *installed])

    def _named(self, argv: Iterable[str]) -> set[Path]:
        words = set()
        for argument in argv:
            text = re.sub(
                r"(~|\$HOME|\$\{HOME\})/", lambda _: f"{self._home}/", argument[: 2 * limits.COMMAND_BYTES]
            )
            words |= {text, *_ABSOLUTE_PATH.findall(text)}
            if "'" in text or '"' in text or "\\ " in text:
                with suppress(ValueError):
                    words.update(shlex.split(text))
        return {Path(os.path.normpath(word)) for word in words if word.startswith("/")}

    def _is_program(self, path: Path) -> bool:
        if not _exists(path) or not path.is_file() or right_in(self._covered, path) is not Right.PRIVATE:
            return False
        is_setting = path.is_relative_to(self._home) and str(path.relative_to(self._home)).startswith(".")
        return not is_setting and (path.suffix in _SCRIPTS or os.access(path, os.X_OK))

    def _temporary_folder(self, path: Path) -> list[Path]:
        """All of `/tmp/NAME` for a path below it: what a throwaway script needs lies around it."""
        if path.is_relative_to(self._home) and self._home not in self._temporary:
            return []
        for root in {*self._temporary, *map(Path, _TEMPORARY)}:
            if root in path.parents and not _SOCKET_FOLDER.fullmatch(name := path.relative_to(root).parts[0]):
                # A plain file there is more likely one that the command means to write.
                return [root / name] if _exists(root / name) and (root / name).is_dir() else []
        return []


def _exists(path: Path | str) -> bool:
    """Unlike `Path.exists`, never raises: the path may be anything that a command holds."""
    return os.path.exists(path)  # noqa: PTH110


def _folders(paths: Iterable[Path | str]) -> set[Path]:
    return {Path(path).resolve() for path in paths if _exists(path)}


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
