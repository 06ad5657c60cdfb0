"""Taking over the commits that an agent made itself, if they hold nothing that no commit may hold."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from bridge.repository.checkout import Checkout
from bridge.repository.objects import SUBMODULE, Change, changes_in
from bridge.repository.program import Git, GitFailed, quoted
from workflow.protocol import limits

_OBJECT_FILE = re.compile(r"[0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]+\.(pack|idx)")
_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def agents_head(checkout: Checkout) -> str | None:
    """Read as plain files: Git itself is never run on that .git."""
    git_dir = checkout.path / ".git"
    head = _text(git_dir / "HEAD").strip()
    if head.startswith("ref: refs/") and "\0" not in head and len(head) < 255:
        packed = (line.partition(" ") for line in _text(git_dir / "packed-refs").splitlines())
        head = _text(git_dir / head[5:]).strip() or next((i for i, _, name in packed if name == head[5:]), "")
    return head if _ID.fullmatch(head) else None


def adopt(checkout: Checkout, head: str, allowed: Callable[[list[Change], list[bytes]], bool]) -> bool:
    """Store the commits from the checkout's own up to `head`, if `allowed` by their changes and content."""
    objects, start = checkout.objects, checkout.commit
    raw, sorted_out = checkout.control / "raw", checkout.control / "sorted"
    try:
        _copy_objects(checkout.path / ".git/objects", raw)
        with checkout.histories.lent(sorted_out, start, checkout.record.base) as lent:
            # Neither store reaches the user's repository, so no commit can draw in an object by its id alone.
            untrusted = lent.using(
                GIT_OBJECT_DIRECTORY=raw, GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(str(sorted_out / "objects"))
            )
            _transfer(untrusted, lent, head, start)  # Unpacking names every object by its true content.
            lineage = [
                line.split() for line in lent.text("rev-list", "--parents", head, f"^{start}").splitlines()
            ]
            known = {start, *(line[0] for line in lineage)}
            if not lineage or any(len(line) < 2 or not known.issuperset(line) for line in lineage):
                return False
            ids = "".join(f"{line[0]}\n" for line in lineage).encode()
            options = ("--stdin", "-r", "-m", "-z", "--no-renames", "--no-commit-id")
            changes = changes_in(lent.records("diff-tree", *options, stdin=ids))
            if any(change.new and change.new.mode == SUBMODULE for change in changes):
                return False
            blobs = "".join(f"{change.new.id}\n" for change in changes if change.new).encode()
            sizes = lent.text("cat-file", "--batch-check=%(objectsize)", stdin=blobs).split()
            if sum(map(int, sizes)) > limits.ADOPTED_BYTES or not allowed(
                changes, lent.contents(ids + blobs)
            ):
                return False
            _transfer(lent, objects.git, head, start)
    except (GitFailed, OSError, ValueError):
        return False
    finally:
        for folder in (raw, sorted_out):
            shutil.rmtree(folder, ignore_errors=True)
    return True


def _transfer(origin: Git, destination: Git, head: str, start: str) -> None:
    with origin.started("pack-objects", "--quiet", "--revs", "--stdout", "--window=0") as process:
        assert process.stdin and process.stdout
        process.stdin.write(f"{head}\n^{start}\n".encode())
        process.stdin.close()
        pack = process.stdout.read(limits.ADOPTED_BYTES)
        process.stdout.close()
    destination.configured({"core.fsyncMethod": "batch"}).run("unpack-objects", "-q", "--strict", stdin=pack)


def _copy_objects(store: Path, copy: Path) -> None:
    """Plain object files only: no alternates, no commit graph, nothing behind a symlink."""
    copy.mkdir(exist_ok=True)
    for name in _plain_files(store):
        (copy / name).parent.mkdir(exist_ok=True)
        (copy / name).hardlink_to(store / name)


def _plain_files(store: Path) -> Iterator[str]:
    for folder in os.scandir(store) if os.path.realpath(store) == str(store) else ():
        for file in os.scandir(folder) if folder.is_dir(follow_symlinks=False) else ():
            name = f"{folder.name}/{file.name}"
            if file.is_file(follow_symlinks=False) and _OBJECT_FILE.fullmatch(name):
                yield name


def _text(path: Path) -> str:
    if os.path.realpath(path) != str(path) or not os.access(path, os.R_OK) or not path.is_file():
        return ""
    with path.open(errors="replace") as file:
        return file.read(limits.MIB)
