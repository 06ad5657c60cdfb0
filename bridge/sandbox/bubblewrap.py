"""Linux: the rules as mounts, with process ids of their own and no capabilities."""

import os
from pathlib import Path

from bridge.sandbox.rules import Right, Rule

_ALWAYS = (
    *("--die-with-parent", "--new-session", "--as-pid-1", "--unshare-pid", "--unshare-ipc"),
    *("--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir", "/"),
)
# Root can start a user namespace of its own only with this capability.
_ROOT_MAY_NEST = ("--unshare-user-try", "--cap-add", "CAP_SETFCAP")


def wrapper(program: Path, rules: list[Rule], inner_sandbox: bool) -> list[str]:
    argv = [str(program), *_ALWAYS, *(_ROOT_MAY_NEST if inner_sandbox and os.geteuid() == 0 else ())]
    for rule in rules:
        argv += _mount(rule)
    # Last, because the mounts inside a hidden folder need their places made in it.
    for rule in rules:
        if rule.right is Right.HIDE and rule.path.is_dir():
            argv += ["--remount-ro", str(rule.path)]
    return [*argv, "--"]


def _mount(rule: Rule) -> list[str]:
    path = str(rule.path)
    match rule.right:
        case Right.WRITE if rule.source:
            return ["--overlay-src", str(rule.source), "--overlay", path, f"{path}.work", path]
        case Right.WRITE:
            return ["--bind", path, path]
        case Right.READ if (link := rule.source or rule.path).is_symlink():
            return ["--symlink", str(link.readlink()), path]
        case Right.READ:
            return ["--ro-bind-try", str(rule.source or path), path]
    if rule.path.is_dir():
        return ["--tmpfs", path]
    return ["--ro-bind", os.devnull, path] if rule.path.exists() else []
