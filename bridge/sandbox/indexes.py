"""The user's package-index settings, shown to package managers without the logins in them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bridge.sandbox.rules import Right, Rule
from bridge.supervision.credentials import without_logins

_FILES = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".config/uv/uv.toml", ".config/go/env"),
    *(".config/pip/pip.conf", ".pip/pip.conf", ".config/pypoetry/config.toml", ".cargo/config.toml"),
    *("Library/Application Support/pip/pip.conf", "Library/Application Support/go/env"),
)
_LOGIN_LINE = re.compile(r"(?im)^[^=\n]*?(auth(token|ident)?|token|password|secret|\bkey)[\"']? *[=: ].*\n?")


def index_settings(user_home: Path, private: Path) -> Iterator[Rule]:
    """Seatbelt cannot show one file in place of another, so there a file with a login stays hidden."""
    for name in filter(lambda name: os.access(f"{user_home}/{name}", os.R_OK), _FILES):
        with suppress(OSError, UnicodeDecodeError):
            file = user_home / name
            text = file.read_text(encoding="utf-8")
            clean = without_logins(_LOGIN_LINE.sub("", text))
            if clean == text and not file.is_symlink():
                yield Rule(file, Right.READ)
            else:
                copy = private / name.replace("/", "-")
                copy.write_text(clean, encoding="utf-8")
                yield Rule(file.parent.resolve() / file.name, Right.READ, copy)


def link_cargo_settings(user_home: Path, cache: Path) -> None:
    """Cargo keeps its downloads and its settings in one folder, which here is in the cache."""
    settings = user_home / ".cargo/config.toml"
    if not settings.exists():
        return
    with suppress(OSError):  # The link is there already.
        (cache / "cargo").mkdir(exist_ok=True)
        folder = os.open(cache / "cargo", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            os.symlink(settings, "config.toml", dir_fd=folder)
        finally:
            os.close(folder)
