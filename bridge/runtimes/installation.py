"""Where a program is installed, found without running it."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path


def find_program(name: str, environ: Mapping[str, str]) -> Path | None:
    """On the node's own PATH, never in a folder that a checkout could supply."""
    folders = [folder for folder in environ.get("PATH", "").split(os.pathsep) if Path(folder).is_absolute()]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found else None


def interpreter_of(program: Path) -> str | None:
    """The name in a script's `#!/usr/bin/env NAME`."""
    with program.open("rb") as file:
        found = re.match(rb"#!\s*/usr/bin/env ([\w.]+)\n", file.read(80))
    return found[1].decode() if found else None


def existing_files(words: Iterable[str]) -> list[Path]:
    """Those of `words` that are the absolute path of a file."""
    # Unlike `Path.is_file`, this takes a word that is too long to be a path.
    return [Path(word) for word in words if word.startswith("/") and os.path.isfile(word)]  # noqa: PTH113


def version_of(program: Path) -> str:
    """From its npm package, or from the path that its installer chose. Empty if neither tells."""
    real = program.resolve()
    for folder in real.parents[:2] if "node_modules" in real.parts else ():
        with suppress(OSError, ValueError, KeyError):
            return str(json.loads((folder / "package.json").read_bytes())["version"])
    found = re.search(r"/(\d+\.\d+\.\d+)", str(real))
    return found[1] if found else ""
