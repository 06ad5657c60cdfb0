"""The secrets in a file that policy copied into a checkout."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from bridge.sandbox.environment import logins_in
from workflow.protocol import limits

_SECRET_NAME = re.compile(
    r"(?i)\.env.*|.*\.(env|pem|key)|.*(secret|credential|token)s?(\.(json|ya?ml|toml|txt))?"
)


def secrets_in_file(path: Path) -> Iterator[str]:
    """A JSON file's strings; else each line, and each value as an `.env` file means it."""
    for file in _likeliest(path) if path.is_dir() else [path]:
        if not file.is_file() or file.stat().st_size > limits.SECRET_FILE_BYTES:
            continue
        with suppress(UnicodeDecodeError):
            text = file.read_text(encoding="utf-8-sig")
            yield from logins_in(text)
            try:
                yield from _strings(json.loads(text))
            except (ValueError, RecursionError):
                yield from _settings(text)


def _likeliest(folder: Path) -> list[Path]:
    """A small folder's files. In a large one, such as node_modules, only names can tell keys from code."""
    files = list(islice((path for path in folder.rglob("*") if path.is_file()), limits.SECRET_FILES + 1))
    if len(files) > limits.SECRET_FILES:
        return [path for path in folder.rglob("*") if _SECRET_NAME.fullmatch(path.name)]
    return files


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _settings(text: str) -> Iterator[str]:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        # The line too: it may be part of a key, or hold a value too short to mask on its own.
        if binding.key or binding.error:
            yield binding.original.string.strip()
        yield binding.value or ""
        if binding.error:  # Such as YAML's `name: value`.
            yield binding.original.string.partition(": ")[2].strip().strip("\"'")
