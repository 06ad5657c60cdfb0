"""What the programs on a PATH need to run, where they are installed in a folder that is otherwise hidden."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_UV_PYTHONS = ".local/share/uv/python"
# Version managers whose shims find these for themselves, and the files that choose a version.
IN_HOME = (
    *(".pyenv", ".nvm", ".rustup", ".volta", ".asdf", ".rbenv", ".sdkman/candidates", "sdk"),
    *(_UV_PYTHONS, ".local/share/mise", ".local/lib", "Library/Python", ".tool-versions", ".python-version"),
)
_SYSTEM = frozenset(map(Path, ("/bin", "/sbin", "/usr/bin", "/usr/sbin")))


def uv_pythons(user_home: Path, environment: Mapping[str, str]) -> str:
    """An ending for PATH. uv installs new Pythons into the cache, and finds the user's own this way."""
    folder = Path(environment.get("UV_PYTHON_INSTALL_DIR") or user_home / _UV_PYTHONS)
    return "".join(f"{os.pathsep}{programs}" for programs in sorted(folder.glob("*/bin"), reverse=True))


def pyenv_choice(tree: Path, workdir: str, checkout: Path) -> dict[str, str]:
    """`pyenv local` writes a file that is often untracked, or above the repository: no checkout has it."""
    start = tree / workdir
    for file in (folder / ".python-version" for folder in (start, *start.parents)):
        with suppress(OSError, ValueError):
            lines = file.read_text(encoding="utf-8-sig").splitlines()
            if file.is_relative_to(tree) and (checkout / file.relative_to(tree)).exists():
                break
            names = (words[0] for words in map(str.split, lines) if words and not words[0].startswith("#"))
            return {"PYENV_VERSION": ":".join(names)}
    return {}


def needed_by(folder: Path) -> set[Path]:
    """For one entry of PATH: itself, its installation, and those of the programs that it links to."""
    needed: set[Path] = set()
    if folder not in _SYSTEM:
        with suppress(OSError), os.scandir(folder) as entries:
            needed = {folder, *_installations(folder.resolve())}
            for link in filter(os.DirEntry.is_symlink, entries):
                with suppress(OSError, RuntimeError):
                    needed.update(_installed_with(Path(link.path)))
    return needed


def of_program(program: Path) -> Iterator[Path]:
    """A program, its interpreter, and the package tree, prefix or virtual environment of each."""
    yield from _installed_with(program)
    with suppress(OSError, RuntimeError), program.open("rb") as file:
        if interpreter := re.match(rb"#! *(/\S+)", file.readline(256)):
            yield from _installed_with(Path(os.fsdecode(interpreter[1])))


def _installed_with(program: Path) -> Iterator[Path]:
    real = program.resolve(strict=True)
    yield program
    yield from _installations(program.parent)
    trees = [folder for folder in real.parents if folder.name == "node_modules"]
    yield from trees[-1:] or _installations(real.parent)


def _installations(folder: Path) -> Iterator[Path]:
    prefix = folder.parent
    if folder.name == ".bin" and prefix.name == "node_modules":
        yield prefix
    # ~/.local has the shape of a prefix, and holds logins.
    elif folder.name == "bin" and prefix.name != ".local":
        if (prefix / "lib").is_dir() or (prefix / "libexec").is_dir():
            yield prefix
        python = folder / "python"
        if (prefix / "pyvenv.cfg").exists() and python.exists() and python.resolve().parent != folder:
            yield python
            yield from _installations(python.resolve().parent)
