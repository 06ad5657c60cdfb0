"""Where a program is installed, found without running it."""

import json
import re
from contextlib import suppress
from pathlib import Path


def folders_of(program: Path, home: Path) -> list[Path]:
    """What a sandbox must show for `program` to run. Never the whole of the home folder."""
    real = program.resolve()
    packages = [folder for folder in real.parents if folder.name == "node_modules"]
    environments = [folder for folder in program.parents[:2] if (folder / "pyvenv.cfg").exists()]
    folders = [program.parent, real.parent, *packages, *environments]
    return [real, *(folder for folder in folders if not home.resolve().is_relative_to(folder.resolve()))]


def version_of(program: Path) -> str:
    """From its npm package, or from the path that its installer chose. Empty if neither tells."""
    real = program.resolve()
    for folder in real.parents[:2] if "node_modules" in real.parts else ():
        with suppress(OSError, ValueError, KeyError):
            return str(json.loads((folder / "package.json").read_bytes())["version"])
    found = re.search(r"/(\d+\.\d+\.\d+)", str(real))
    return found[1] if found else ""
