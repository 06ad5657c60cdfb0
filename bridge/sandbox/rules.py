"""A view of the file system, said once for every kind of sandbox."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path


class Right(IntEnum):
    """Of two rules for one path, the later in this order holds."""

    PRIVATE = 0
    """A folder whose content is hidden; where the sandbox can, it is an empty one to write in."""
    READ = 1
    WRITE = 2
    HIDE = 3


@dataclass(frozen=True)
class Rule:
    """All can be read and nothing written, unless a rule says otherwise. The deepest rule holds."""

    path: Path
    right: Right
    source: Path | None = None
    """Bubblewrap only. For READ, a file or link to show in its place.
    For WRITE, a folder that shows through."""


def right_in(rights: Mapping[str, Right], path: Path) -> Right:
    # On strings: this runs for every rule of every command, and `Path.parents` is slow.
    name = str(path)
    while name and name not in rights:
        name = name.rpartition("/")[0]
    return rights.get(name, Right.READ)


def in_order(rules: Iterable[Rule]) -> list[Rule]:
    """Outermost first, without those that change nothing: every mount costs time."""
    strongest = {rule.path: rule for rule in sorted(rules, key=lambda rule: (rule.right, bool(rule.source)))}
    rights: dict[str, Right] = {}
    needed = []
    for rule in sorted(strongest.values(), key=lambda rule: rule.path.parts):
        around = right_in(rights, rule.path)
        unseen = rule.right is Right.HIDE and around is Right.PRIVATE
        if rule.source or not (unseen or around is rule.right) or rule.right is Right.PRIVATE:
            rights[str(rule.path)] = rule.right
            needed.append(rule)
    return needed
