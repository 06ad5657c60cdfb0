"""Merging accepted commits, with squashed ones remembered as if they had been merged."""

import re

from bridge.repository.objects import MergedTree, Objects
from bridge.repository.program import EMAIL, NAME

SQUASHED = "HeyAira-Commit"
_IDENTITY = {
    "GIT_AUTHOR_NAME": NAME,
    "GIT_AUTHOR_EMAIL": EMAIL,
    "GIT_COMMITTER_NAME": NAME,
    "GIT_COMMITTER_EMAIL": EMAIL,
}
_TRAILER = re.compile(r"\n\n(?:[\w-]+: .*\n)+\Z")


def merge_commits(objects: Objects, ours: str, theirs: str) -> MergedTree:
    """Work that builds on a squashed commit would else conflict with that very squash."""
    squashed = [commit for commit in _squashes(objects, ours, theirs) if objects.has(commit)]
    if squashed:
        ours = objects.commit(objects.tree_of(ours), [ours, *squashed], "As if merged")
    return objects.merge(ours, theirs)


def delivery_of(objects: Objects, tip: str, accepted: str) -> str | None:
    """The commit in `tip`'s history that brought `accepted` in, if any did."""
    if not objects.descends(tip, accepted):
        return _squashes(objects, tip, accepted).get(accepted)
    later = objects.git.text(
        "rev-list", "--ancestry-path", "--first-parent", "--topo-order", tip, f"^{accepted}"
    )
    return later.rpartition("\n")[2] or tip


def delivery_commit(
    objects: Objects, tree: str, tip: str, accepted: str, message: str, *, squash: bool
) -> str:
    """In the user's name if Git knows it. Never signed: nobody is there to give a passphrase."""
    git = objects.source.git
    if git.configured({"user.useConfigOnly": "true"}).attempt("var", "GIT_COMMITTER_IDENT").returncode:
        git = git.using(**_IDENTITY)
    if squash:
        message = message.strip() + "\n"
        message += ("" if _TRAILER.search(message) else "\n") + f"{SQUASHED}: {accepted}"
    git = git.configured({"i18n.commitEncoding": "UTF-8"})
    parents = ["-p", tip] if squash else ["-p", tip, "-p", accepted]
    said = f"{message.strip()}\n".encode(errors="replace")
    return git.text("commit-tree", "--no-gpg-sign", *parents, tree, stdin=said)


def _squashes(objects: Objects, ours: str, theirs: str) -> dict[str, str]:
    """The squashes that only `ours` has, by the commit that each stands for.

    A squash is on the first-parent line, where no commit of a candidate can claim to be one.
    """
    shown = f"--format=%H %(trailers:key={SQUASHED},valueonly,separator=%x20)"
    lines = objects.git.text(
        "log", "--first-parent", "--no-merges", f"--grep=^{SQUASHED}: ", shown, ours, f"^{theirs}"
    )
    return {words[-1]: words[0] for words in map(str.split, lines.splitlines()) if len(words) > 1}
