"""What is hidden from a confined command, and what is shown again so that its tools work."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from bridge.sandbox.rules import Right, Rule

_TEMPORARY = [Path(path).resolve() for path in ("/tmp", "/var/tmp")]
_PRIVATE = [Path(path).resolve() for path in ("/home", "/Users", "/root", "/run")]


def base_rules(home: Path, environment: Mapping[str, str], hidden: Iterable[Path]) -> list[Rule]:
    rules = [Rule(path, Right.PRIVATE) for path in (*_TEMPORARY, *_PRIVATE, home)]
    shown = [home / name for name in (".pyenv", ".nvm", ".rustup", ".local/share/uv/python")]
    shown += [Path(entry) for entry in environment["PATH"].split(os.pathsep)]
    shown += named(" ".join(environment.values()))
    rules += [Rule(path.resolve(), Right.READ) for path in shown if path.exists()]
    return rules + [Rule(path.resolve(), Right.HIDE) for path in hidden]


def named(text: str) -> Iterator[Path]:
    for word in re.findall(r"/[^\s'\";:|&<>()]+", text):
        for root in _TEMPORARY:
            if Path(word).parent.is_relative_to(root) or Path(word).parent == root:
                yield root / Path(word).relative_to(root).parts[0]
