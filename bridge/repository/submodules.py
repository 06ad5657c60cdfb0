"""Where the commits of a submodule come from."""

import posixpath
from pathlib import Path

from bridge.repository.objects import Objects


def locate(objects: Objects, base: str, path: str) -> Path | str | None:
    """The user's own copy of the submodule, or for a `url` workspace its address.

    None for one that the user has not initialised: it stays empty, as in the user's tree. Only the base's
    .gitmodules is believed.
    """
    source = objects.source
    records = objects.git.records(
        "config", "-z", "--list", "--blob", f"{base}:.gitmodules", accept=(0, 1, 128)
    )
    config = {key: value for key, _, value in (record.partition("\n") for record in records)}
    section = next(
        (key[:-5] for key, value in config.items() if key.endswith(".path") and value == path), None
    )
    if not section:
        return None
    if source.url:
        url = config.get(f"{section}.url")
        return _relative_to(source.url, url) if url and url.startswith(("./", "../")) else url
    trees = (tree / path for tree in (source.path, *source.work_trees().values()))
    return next((tree for tree in trees if (tree / ".git").exists()), None)


def _relative_to(parent: str, url: str) -> str:
    scheme, separator, rest = parent.partition("://") if "://" in parent else parent.rpartition(":")
    return scheme + separator + posixpath.normpath(posixpath.join(rest, url))
