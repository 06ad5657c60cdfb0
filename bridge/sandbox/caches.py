"""Package caches: where each package manager is told to keep its downloads."""

from pathlib import Path

_FOLDERS = {
    "XDG_CACHE_HOME": "xdg",
    "UV_CACHE_DIR": "uv",
    "PIP_CACHE_DIR": "pip",
    "POETRY_CACHE_DIR": "poetry",
    "npm_config_cache": "npm",
    "npm_config_store_dir": "pnpm",
    "YARN_CACHE_FOLDER": "yarn",
    "COREPACK_HOME": "corepack",
    "CARGO_HOME": "cargo",
    "GOMODCACHE": "go/modules",
    "GOCACHE": "go/build",
}


def cache_variables(cache: Path) -> dict[str, str]:
    return {name: str(cache / folder) for name, folder in _FOLDERS.items()} | {
        # A link would let a write in the checkout change the cache.
        "UV_LINK_MODE": "copy",
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        "GOFLAGS": "-modcacherw",
    }
