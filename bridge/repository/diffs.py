"""The difference between two commits, as `Diff` events of bounded size."""

import io
import os
from collections.abc import Callable, Iterator
from typing import IO, Literal

from bridge.repository.objects import Objects
from bridge.repository.program import GitFailed, complaint, failing_as
from workflow.protocol import limits
from workflow.protocol.events import Diff, FileDiff
from workflow.protocol.reasons import Reason

Status = Literal["added", "modified", "deleted", "renamed"]
_STATUS: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
_HEADER = b"diff --git "
_EVENT_BYTES = limits.NODE_REQUEST_BYTES // 16
_CUT = b"\n[cut]\n"


@failing_as(Reason.SETTLEMENT_FAILED, "read the diff")
def diff_events(
    objects: Objects,
    old: str,
    new: str,
    is_guarded: Callable[[str], bool],
    against: Literal["base", "previous"] = "base",
) -> list[Diff]:
    """No attribute can hide a file's text here: the Bridge's git dir has no work tree to read one from."""
    git = objects.git.configured({"core.quotePath": "false", "core.bigFileThreshold": "32m"})
    with git.started("diff-tree", "-r", "-z", "-M", "--raw", "--patch", old, new) as process:
        assert isinstance(process.stdout, io.BufferedReader) and process.stderr
        listed = list(_listing(process.stdout))
        patches = _patches(process.stdout)
        batches: list[list[FileDiff]] = [[]]
        room, batch_bytes = limits.DIFF_PATCH_BYTES, 0
        for letter, old_path, path in listed[: limits.DIFF_FILES]:
            # Git shows a file that became a symlink as a deletion and an addition.
            parts = [next(patches, (b"", 0, 0, False)) for _ in range(2 if letter == "T" else 1)]
            whole = b"".join(part[0] for part in parts)
            patch = whole if len(whole) <= room else b""
            room -= len(patch)
            if batch_bytes > _EVENT_BYTES:
                batches.append([])
                batch_bytes = 0
            batch_bytes += len(patch) + len(path) + 200
            file = FileDiff(
                path=path,
                old_path=old_path,
                status=_STATUS.get(letter, "modified"),
                added=sum(part[1] for part in parts),
                removed=sum(part[2] for part in parts),
                guarded=is_guarded(path) or bool(old_path and is_guarded(old_path)),
                patch=patch.decode(errors="replace"),
                cut=patch != whole or any(part[3] for part in parts),
            )
            batches[-1].append(file)
        left_out = max(0, len(listed) - limits.DIFF_FILES)
        process.stdout.close()
        errors = process.stderr.read()
        if process.wait() and not left_out:
            raise GitFailed(f"git diff-tree: {complaint(errors)}")
    return [
        Diff(against=against, files=files, files_left_out=left_out if files is batches[-1] else 0)
        for files in batches
    ]


def _listing(stream: io.BufferedReader) -> Iterator[tuple[str, str | None, str]]:
    """Each file's letter, old path and path, up to the empty record before the patches."""

    def record() -> str:
        data = b""
        while (ahead := stream.peek()) and b"\0" not in ahead:
            data += stream.read(len(ahead))
        return os.fsdecode(data + stream.read(ahead.find(b"\0") + 1)[:-1])

    while header := record():
        letter = header.split()[-1][0]
        yield letter, record() if letter == "R" else None, record()


def _patches(stream: IO[bytes]) -> Iterator[tuple[bytes, int, int, bool]]:
    """Each file's patch (or its head and tail), lines added and removed, and whether it was cut."""
    half = limits.DIFF_FILE_BYTES // 2 - len(_CUT)
    piece = stream.readline(half)
    while piece:
        head, tail, size = bytearray(), bytearray(), 0
        added = removed = 0
        in_hunks, line_start = False, True
        while piece and not (size and line_start and piece.startswith(_HEADER)):
            if line_start:
                added += in_hunks and piece.startswith(b"+")
                removed += in_hunks and piece.startswith(b"-")
                in_hunks = in_hunks or piece.startswith(b"@@")
            size += len(piece)
            (head if size <= half else tail).extend(piece)
            del tail[:-half]
            line_start = piece.endswith(b"\n")
            piece = stream.readline(half)
        cut = size > len(head) + len(tail)
        yield bytes(head + _CUT * cut + tail), added, removed, cut
