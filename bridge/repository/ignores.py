"""What a commit's .gitignore files match, whatever a checkout holds by now."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from bridge.repository.objects import Objects
from bridge.repository.program import terminated


def ignored_at(objects: Objects, commit: str, paths: Collection[str], scratch: Path) -> set[str]:
    """Those of `paths` that the .gitignore files of `commit` match."""
    rules = objects.files_named(commit, ".gitignore") if paths else {}
    if not rules:
        return set()
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for path, text in rules.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(text)
        git = objects.git.using(GIT_WORK_TREE=folder)
        # The prefix keeps a name that begins with a colon from being read as pathspec magic.
        asked = terminated(f"./{path}" for path in paths)
        matched = git.records(
            "-C", folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked, accept=(0, 1)
        )
    return {path.removeprefix("./") for path in matched}
