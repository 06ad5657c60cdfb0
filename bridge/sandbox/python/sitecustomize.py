"""Points editable installs of the user's tree at the checkout. Any Python 3 that a command starts runs this.

The checkout is not simply put on PYTHONPATH: that comes first, so a candidate could shadow its test runner.
"""

# Importing pathlib would slow the start of every Python.
# ruff: noqa: PTH100, PTH112, PTH118, PTH120, PTH123, PTH208

import os
import sys


def _redirect() -> None:
    trees, checkout = os.environ.get("HEYAIRA_USER_TREES"), os.environ.get("HEYAIRA_CHECKOUT", "")
    if not trees:
        return
    stay = (checkout, os.path.realpath(sys.prefix), os.path.realpath(sys.base_prefix), _HERE)

    def moved(path: str) -> str:
        real = os.path.realpath(path) + os.sep
        tree = next((tree for tree in trees.split("\n") if real.startswith(tree + os.sep)), None)
        if tree and not any(_within(real, folder, tree) for folder in stay):
            return os.path.normpath(checkout + real[len(tree) :])
        return path

    sys.path[:] = map(moved, sys.path)
    # `site` skipped the lines of .pth files that name a folder which the sandbox hides.
    for line in _path_lines():
        if moved(line) != line and moved(line) not in sys.path:
            sys.path.append(moved(line))
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            mapping, namespaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
            mapping.update({package: moved(path) for package, path in mapping.items()})
            namespaces.update({package: list(map(moved, paths)) for package, paths in namespaces.items()})
    exact = getattr(sys.modules.get("editables.redirector"), "RedirectingFinder", None)  # Hatch and PDM
    if exact:
        exact._redirections.update({package: moved(path) for package, path in exact._redirections.items()})


def _within(path: str, folder: str, tree: str) -> bool:
    return path.startswith(folder + os.sep) and folder.startswith(tree + os.sep)


def _path_lines() -> "list[str]":
    lines = []
    for folder in sys.path:
        if folder.endswith(("site-packages", "dist-packages")) and os.path.isdir(folder):
            for name in sorted(os.listdir(folder)):
                if name.endswith(".pth") and not name.startswith("."):
                    with open(os.path.join(folder, name), encoding="utf-8-sig", errors="replace") as file:
                        lines += [line.rstrip() for line in file if line.startswith(os.sep)]
    return lines


def _step_aside() -> None:
    """Run the `sitecustomize` that this one shadows."""
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


if __name__ == "sitecustomize":
    _HERE = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != _HERE]
    _step_aside()
    _redirect()
