"""Git LFS, on the user's own store of large files."""

import os
import shutil
from pathlib import Path

from bridge.errors import Blocked
from bridge.home import sync
from bridge.repository.objects import Objects
from bridge.repository.program import Git
from bridge.repository.source import Source
from workflow.protocol.reasons import Reason

ATTRIBUTE = "filter=lfs"
FILTER = '[filter "lfs"]\n\tprocess = git-lfs filter-process\n\trequired = true\n'


def settings(source: Source, control: Path) -> dict[str, str]:
    """They outrank a checkout's .lfsconfig, which could else pick a server or leave files out."""
    if not shutil.which("git-lfs"):
        raise Blocked(
            Reason.MISSING_TOOL, "The repository uses Git LFS, and git-lfs is not on the Bridge's PATH."
        )
    return {
        "filter.lfs.process": "git-lfs filter-process",
        "filter.lfs.required": "true",
        "lfs.storage": str(_store(source)),
        "lfs.url": f"file://{os.devnull}",
        "lfs.skipdownloaderrors": "false",
        "lfs.fetchinclude": source.config.get("lfs.fetchinclude", ""),
        "lfs.fetchexclude": source.config.get("lfs.fetchexclude", ""),
        "core.hooksPath": str(control / "hooks"),
    }


def download(source: Source, commit: str) -> None:
    """Fetch what the store lacks. What stays missing fails the checkout, by name."""
    _lfs(source).attempt("lfs", "fetch", "origin", commit)


def make_durable(source: Source, old: str, new: str) -> None:
    for line in _lfs(source).text("lfs", "ls-files", "--long", old, new).splitlines():
        name = line.split()[0]
        if (file := _store(source) / "objects" / name[:2] / name[2:4] / name).exists():
            sync(file)


def upload(objects: Objects, remote: str, commit: str) -> None:
    """The work of the pre-push hook, which the Bridge does not run."""
    if ATTRIBUTE in objects.conversions(commit):
        _lfs(objects.source).run("lfs", "push", "--", remote, commit)


def _lfs(source: Source) -> Git:
    # git-lfs installs its hooks wherever this setting points, and the user's own are to stay as they are.
    return source.git.configured({"core.hooksPath": str(source.state / "lfs-hooks")})


def _store(source: Source) -> Path:
    return source.git_dir / source.config.get("lfs.storage", "lfs")
