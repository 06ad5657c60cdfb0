"""Package caches, kept so that no agent's or candidate's code can plant anything for a later verification.

The `verify` cache is written only by setup on a base commit. Verification gets a layer on top of it,
thrown away with the checkout. The `work` cache is the workers' own, and verification never sees it.
"""

import subprocess
import sys
from functools import cache
from pathlib import Path

from bridge.sandbox.probe import Sandbox
from bridge.sandbox.rules import Right, Rule
from workflow.protocol.events import SandboxKind

WORK, VERIFY = "work", "verify"
_FOLDERS = {
    "XDG_CACHE_HOME": "xdg",
    "UV_CACHE_DIR": "uv",
    "UV_PYTHON_INSTALL_DIR": "uv-python",
    "PIP_CACHE_DIR": "pip",
    "POETRY_CACHE_DIR": "poetry",
    "npm_config_cache": "npm",
    "pnpm_config_store_dir": "pnpm",
    "YARN_GLOBAL_FOLDER": "yarn",
    "COREPACK_HOME": "corepack",
    "CARGO_HOME": "cargo",
    "GOPATH": "go",
    "GOCACHE": "go-build",
    "GRADLE_USER_HOME": "gradle",
}
_COPY = ["cp", "-Rpc"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]


class PackageCache:
    """Commands reach their cache through one link, so what setup installed survives a change of cache."""

    def __init__(self, sandbox: Sandbox, caches: Path, private: Path) -> None:
        self._sandbox, self._caches, self._private = sandbox, caches, private
        self._link = private / "cache"
        # Go and Cargo compile a dependency again when its path changes.
        self._seen_at = Path("/tmp/.package-cache") if sandbox.kind is SandboxKind.BUBBLEWRAP else self._link
        self.folder = caches
        self.rules: list[Rule] = []

    def variables(self, pnpm: bool) -> dict[str, str]:
        variables = {name: f"{self._seen_at}/{folder}" for name, folder in _FOLDERS.items()}
        # Copies, because a hard link would let a write in the checkout change the cache.
        variables |= {
            "UV_LINK_MODE": "copy",
            "POETRY_VIRTUALENVS_IN_PROJECT": "true",
            "GOFLAGS": "-modcacherw",
            # With a fresh cache, npm would ask the registry for its own latest version in every check.
            "npm_config_update_notifier": "false",
        }
        if pnpm:  # Before version 11 pnpm reads npm's variables, and npm warns of those it does not know.
            variables["npm_config_store_dir"] = variables["pnpm_config_store_dir"]
        return variables

    def use_work(self) -> None:
        self._use(self._caches / WORK)

    def use_verify(self) -> None:
        self._use(self._caches / VERIFY)

    def use_layer(self) -> None:
        below, layer = self._caches / VERIFY, self._private / "layer"
        if layer.exists() or not below.exists():
            self._use(layer)
        elif _can_overlay(self._sandbox, self._caches):
            (self._private / "layer.work").mkdir()
            self._use(layer, below)
        else:
            # A file that another setup removes meanwhile fails the copy, and is merely fetched again.
            subprocess.run([*_COPY, below, layer], stderr=subprocess.DEVNULL, check=False)
            self._use(layer)

    def _use(self, folder: Path, below: Path | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(folder)
        self.folder = folder
        self.rules = [Rule(self._seen_at, Right.READ, self._link), Rule(folder, Right.WRITE, below)]


@cache
def _can_overlay(sandbox: Sandbox, caches: Path) -> bool:
    """It takes bubblewrap 0.10, Linux 5.11 and a file system that allows it."""
    if sandbox.kind is not SandboxKind.BUBBLEWRAP:
        return False
    below, layer = caches / "trial/below", caches / "trial/layer"
    for folder in (below, layer, caches / "trial/layer.work"):
        folder.mkdir(parents=True, exist_ok=True)
    argv = [
        *sandbox.wrapper([Rule(layer, Right.WRITE, below)]),
        "/bin/sh",
        "-c",
        ": > $0/x",
        str(layer),
    ]
    return subprocess.run(argv, capture_output=True, check=False).returncode == 0
