"""The environments that setup makes inside a checkout."""

import os
from contextlib import suppress
from pathlib import Path

_PROGRAMS_IN = {".venv": "bin", "venv": "bin", "node_modules": ".bin"}


class Installed:
    """Made before setup runs. One that is there already came with the commit, and must supply no runner."""

    def __init__(self, folders: list[Path]) -> None:
        places = [folder / name for folder in folders for name in _PROGRAMS_IN]
        self._absent = [place for place in places if not os.path.lexists(place)]

    def adopt(self) -> list[str]:
        """Keep the new ones out of every commit. Returns their entries for PATH, the nearest first."""
        made = [place for place in self._absent if place.is_dir() and place.resolve() == place]
        for place in made:
            with suppress(FileExistsError), (place / ".gitignore").open("x") as file:
                file.write("*\n")
        return [str(place / _PROGRAMS_IN[place.name]) for place in made]
