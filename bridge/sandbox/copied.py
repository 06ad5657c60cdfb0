"""The secrets in a file that policy copied into a checkout."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bridge.sandbox.environment import logins_in
from workflow.protocol import limits

SECRET_FILE_NAME = re.compile(
    r"(?i)\.env.*|.*\.(env|pem|key)|.*(secret|credential|token)s?(\.(json|ya?ml|toml|txt))?"
)
_SECRET_SETTING = re.compile(
    r"((?i:token|secret|passw(or)?d|passphrase|(api|secret|access|private)[_-]?key)|_(KEY|PASS|PWD))$"
)
# Too long or too odd for a word that honest code would use as well, such as `postgres`; and no path.
_NO_WORD = re.compile(r"(?![./~])(.{12,}|(?=.*\d)(?=.*[A-Za-z]).{8,})")
_RANDOM = re.compile(r"(?<![^\W_])(?=[^\W_]*\d)(?=[^\W_]*[A-Za-z])[^\W_]{20}")


class _Setting(NamedTuple):
    name: str
    value: str
    line: str = ""


def secrets_in_file(file: Path) -> Iterator[str]:
    """All that a log could give away: a JSON file's strings; else each line, and each value."""
    text = _text(file)
    yield from logins_in(text)
    for setting in _settings(text):
        # The line too: it may be part of a key, or hold a value too short to mask on its own.
        yield from (setting.value, setting.line)


def credentials_in_file(file: Path) -> set[str]:
    """Only those values that no honest work holds by chance. Each is one line."""
    text = _text(file)
    found = set(filter(_NO_WORD.fullmatch, logins_in(text)))
    for name, value, line in _settings(text):
        if _SECRET_SETTING.search(name) and _NO_WORD.fullmatch(value):
            found.add(value)
        elif _SECRET_SETTING.search(name) or SECRET_FILE_NAME.fullmatch(file.name):
            # A line of a PEM file reads as a name, or as nothing.
            found.update(filter(_RANDOM.search, (value if value.strip("=") else line).splitlines()))
    return found


def _text(file: Path) -> str:
    with suppress(UnicodeDecodeError):
        if file.is_file() and file.stat().st_size <= limits.SECRET_FILE_BYTES:
            return file.read_text(encoding="utf-8-sig")
    return ""


def _settings(text: str) -> list[_Setting]:
    try:
        return list(_strings("", json.loads(text)))
    except (ValueError, RecursionError):
        return list(_lines(text))


def _strings(name: str, value: object) -> Iterator[_Setting]:
    if isinstance(value, str):
        yield _Setting(name, value)
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _strings(key, item)


def _lines(text: str) -> Iterator[_Setting]:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        line = binding.original.string.strip()
        if binding.error:  # Such as YAML's `name: value`.
            name, _, value = line.partition(": ")
            yield _Setting(name, value.strip().strip("\"'"), line)
        elif binding.key:
            yield _Setting(binding.key, binding.value or "", line)
