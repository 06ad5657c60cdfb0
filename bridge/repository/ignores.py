"""What .gitignore files match, whether Git tracks it or not."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from bridge.repository.objects import Objects
from bridge.repository.program import Git, terminated


def ignored_in(git: Git, paths: Collection[str]) -> set[str]:
    """Those of `paths` that the rules of `git`'s work tree match."""
    if not paths:
        return set()
    # The prefix keeps a name that begins with a colon from being read as pathspec magic.
    asked = terminated(f"./{path}" for path in paths)
    matched = git.records("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, accept=(0, 1))
    return {path.removeprefix("./") for path in matched}


def ignored_at(objects: Objects, commit: str, paths: Collection[str], scratch: Path) -> set[str]:
    """Those of `paths` that the rules of `commit` match, whatever a checkout holds by now."""
    rules = objects.files_named(commit, ".gitignore") if paths else {}
    if not rules:
        return set()
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for path, text in rules.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(text)
        return ignored_in(objects.git.at(Path(folder)), paths)
