"""conda-forge's builds of the programs that HeyAira needs, fetched once for all of a user's homes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from workflow.protocol.errors import HeyAiraError

_COMPLETE = ".complete"


def folder() -> Path:
    if chosen := os.environ.get("HEYAIRA_PROGRAMS"):
        return Path(chosen).expanduser().absolute()
    # Root runs Postgres as `nobody`, who cannot enter root's home folder.
    cache = platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path
    return cache("heyaira") / "programs"


def fetched(package: str) -> Path | None:
    """The prefix of a package (`name` or `name=version`), if it is here already."""
    prefix = _prefix(package)
    return prefix if (prefix / _COMPLETE).exists() else None


def fetch(package: str) -> Path:
    """The prefix of a package, whose programs are in `bin`. The first call downloads it."""
    if prefix := fetched(package):
        return prefix
    # Its own process: the solver's memory goes with it, and its umask lets `nobody` run the programs.
    command = [sys.executable, "-EP", "-m", __name__, package]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, umask=0o022)
    if prefix := fetched(package):
        return prefix
    cause = " ".join(result.stdout.split()) or f"exit code {result.returncode}"
    raise HeyAiraError(f"Could not fetch {package} from conda-forge: {cause}", code="fetch_failed")


def _prefix(package: str) -> Path:
    return folder() / package.replace("=", "-")


async def _install(package: str) -> None:
    import rattler
    from filelock import FileLock

    prefix = _prefix(package)
    downloads = folder() / f"{prefix.name}.downloads"
    folder().mkdir(parents=True, exist_ok=True)
    with FileLock(folder() / f"{prefix.name}.lock"):
        if fetched(package):
            return
        print(f"Fetching {package} from conda-forge into {folder()} (first use only)", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        gateway = rattler.Gateway(cache_dir=folder() / "index", show_progress=True)
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [package], gateway=gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=True)
        shutil.rmtree(downloads)
        (prefix / _COMPLETE).touch()


if __name__ == "__main__":
    import asyncio

    try:
        asyncio.run(_install(sys.argv[1]))
    except (Exception, KeyboardInterrupt) as error:  # rattler's errors share no base class.
        print(error)
