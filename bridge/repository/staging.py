"""Deciding which of a checkout's files are the agent's work, and putting them in the Bridge's index."""

import stat

from bridge.repository.checkout import Checkout
from bridge.repository.debris import allow, clear_debris
from bridge.repository.ignores import ignored_at, ignored_in
from bridge.repository.leaks import Leaks
from bridge.repository.program import terminated

# From about here, one sync for all new objects is quicker than one for each.
_MANY_FILES = 4


def stage(checkout: Checkout, leaks: Leaks) -> list[str]:
    """Returns a note on each file that was left out or masked."""
    ignore_files = clear_debris(checkout.path, aside=checkout.control)
    letters = checkout.status(untracked=True)
    gone = {path for path, letter in letters.items() if letter == "D"}
    present = letters.keys() - gone - checkout.left_by_setup()
    objects, base, held = checkout.objects, checkout.record.base, checkout.objects.files(checkout.commit)
    # A .gitignore can ignore itself, so Git's own list of changes may not show it.
    edited = any(path not in held or path in letters for path in ignore_files)
    if edited or checkout.commit != base or any(path.endswith(".gitignore") for path in gone):
        present -= ignored_at(objects, base, present - held.keys(), checkout.control)
    if edited:  # What an earlier attempt added, this one may have come to ignore.
        gone |= ignored_in(checkout.git, held.keys() - objects.files(base).keys() - gone)
        present -= gone
    for path in present:
        allow(checkout.path / path, stat.S_IRUSR)
    withheld = leaks.copies(checkout.path, present)
    masked = leaks.mask(checkout.path, present - withheld)
    # Git refuses to store such a link, and would fail the whole freeze over it.
    present -= {p for p in present if p.lower().endswith(".gitmodules") and (checkout.path / p).is_symlink()}
    if gone:
        checkout.git.run("update-index", "--force-remove", "-z", "--stdin", stdin=terminated(sorted(gone)))
    if kept := sorted(present - withheld):
        git = checkout.git.configured({"core.fsyncMethod": "batch" if len(kept) > _MANY_FILES else "fsync"})
        git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=terminated(kept))
    moved = [path for path in sorted(withheld) if checkout.path / path not in leaks.paths]
    return [
        *(f"Left out {path}: it is a file that policy copied in." for path in moved),
        *(f"Masked in {path}: a secret that the agent was given." for path in sorted(masked)),
    ]
