"""Linux: the rules as mounts, with process ids of their own and no capabilities."""

from pathlib import Path

from bridge.sandbox.rules import Right, Rule

_ALWAYS = (
    *("--die-with-parent", "--new-session", "--as-pid-1", "--unshare-pid", "--unshare-ipc"),
    *("--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir", "/"),
)


def wrapper(program: Path, rules: list[Rule]) -> list[str]:
    argv = [str(program), *_ALWAYS]
    sealed = []
    for rule in rules:
        path = str(rule.path)
        if rule.right in (Right.READ, Right.WRITE):
            argv += [
                "--bind" if rule.right is Right.WRITE else "--ro-bind-try",
                str(rule.source or path),
                path,
            ]
        elif rule.path.is_dir():
            argv += ["--tmpfs", path]
            sealed += ["--remount-ro", path] if rule.right is Right.HIDE else []
        elif rule.path.exists():
            argv += ["--ro-bind", "/dev/null", path]
    return [*argv, *sealed, "--"]
