"""The secrets in what policy gives a command: copied files and variables."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bridge.sandbox.environment import named_by_policy
from bridge.supervision.credentials import PASSWORD_NAME, credentials_in, passwords_in_urls
from workflow.protocol import limits

SECRET_FILE_NAME = re.compile(
    r"(?i)\.env.*|.*\.(env|pem|key)|.*(secret|credential|token)s?(\.(json|ya?ml|toml|txt))?"
)
_COLON = re.compile(r"""["']?([\w.-]+)["']?\s*(?::|=>?)\s*(?:(["'])(.*?)\2.*|(.*?)(?: #.*)?)""")
_PASSWORDS_IN = {".netrc": r"\bpassword\s+(\S+)", ".pgpass": r"(?m)^(?:[^:\n]*:){4}(\S+)"}


class _Setting(NamedTuple):
    name: str
    value: str
    line: str = ""


def secrets_in(files: Sequence[Path], environment: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """What to keep out of logs, and the credentials to keep out of commits too."""
    values = [value for file in files for value in _secrets_in_file(file)]
    credentials = [each for file in files for each in credentials_in_file(file)]
    return (
        [*values, *named_by_policy(environment).values()],
        [*credentials, *credentials_in_environment(environment)],
    )


def _secrets_in_file(file: Path) -> Iterator[str]:
    """All that a log could give away: a JSON file's strings; else each line, and each value."""
    text = _text(file)
    for setting in _settings(text):
        # The line too: it may be part of a key, or hold a value too short to mask on its own.
        yield from (setting.value, setting.line)


def credentials_in_file(file: Path) -> set[str]:
    text, likely = _text(file), bool(SECRET_FILE_NAME.fullmatch(file.name))
    # A line of a PEM file reads as a name, or as nothing.
    named = [(name, value) if value.strip("=") else ("", line) for name, value, line in _settings(text)]
    if file.name in _PASSWORDS_IN:
        named += [("password", value) for value in re.findall(_PASSWORDS_IN[file.name], text)]
    if len(words := text.split()) == 1 and "=" not in words[0].rstrip("="):  # Such as db_password.txt.
        named.append((file.stem, words[0]))
    found = {each for name, value in named for each in credentials_in(name, value, likely=likely)}
    return found.union(passwords_in_urls(text))


def credentials_in_environment(environment: Mapping[str, str]) -> Iterator[str]:
    named = named_by_policy(environment)
    for name, value in environment.items():
        yield from credentials_in(name, value, likely=name in named)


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
    if isinstance(value, str) or (type(value) is int and PASSWORD_NAME.search(name)):
        yield _Setting(name, str(value))
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _strings(key, item)


def _lines(text: str) -> Iterator[_Setting]:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        line = binding.original.string.strip()
        if binding.error:  # Such as YAML's `name: value`.
            found = _COLON.fullmatch(line.removeprefix("- "))
            yield _Setting(found[1], found[3] or found[4] or "", line) if found else _Setting("", "", line)
        elif binding.key:
            yield _Setting(binding.key, binding.value or "", line)
