"""Kinds of text. An operator's text is refused past its limit; an agent's is cleaned and cut."""

import re
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from workflow.protocol import limits

# Postgres stores neither NUL nor half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NOT_IN_A_REF = re.compile(r"^[-/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$")


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes: the head, a line that says how much was cut, and the tail."""
    data = storable(text).encode()
    if len(data) <= limit:
        return data.decode()
    half = (limit - 64) // 2
    head, tail = data[:half].decode(errors="ignore"), data[-half:].decode(errors="ignore")
    return f"{head}\n[{len(data) - 2 * half} bytes cut]\n{tail}"


def within(limit_name: str) -> AfterValidator:
    limit: int = getattr(limits, limit_name)

    def check(text: str) -> str:
        if _UNSTORABLE.search(text):
            raise ValueError("holds a NUL or half of a surrogate pair, which is not text")
        if len(text.encode()) > limit:
            raise ValueError(f"is longer than the limit {limit_name} ({limit} bytes)")
        return text

    return AfterValidator(check)


def _cut_to(limit: int) -> BeforeValidator:
    return BeforeValidator(lambda text: clip(text, limit) if isinstance(text, str) else text)


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _inside_repository(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or ".git" in path.parts:
        raise ValueError("must be a path inside the repository, without '..' or '.git'")
    return str(path)


def _ref_name(text: str) -> str:
    if _NOT_IN_A_REF.search(text):
        raise ValueError("must be a branch, a tag or a commit id")
    return text


_FILLED = AfterValidator(_filled)

_NAME, _SHA, _DIGEST = r"^\w[\w.@+-]*$", r"^([0-9a-f]{40}|[0-9a-f]{64})$", r"^sha256:[0-9a-f]{64}$"
PATTERNS_IN_WORDS = {
    _NAME: "must be a name: a letter, digit or '_', then only those or . @ + - (no spaces)",
    _SHA: "must be a full commit id, in lower case",
    _DIGEST: "must be 'sha256:' and 64 hexadecimal digits, in lower case",
}

Name = Annotated[str, StringConstraints(pattern=_NAME, max_length=limits.NAME_CHARACTERS)]
Line = Annotated[str, within("TITLE_BYTES")]
Goal = Annotated[str, _FILLED, within("GOAL_BYTES")]
Note = Annotated[str, within("NOTE_BYTES")]
Description = Annotated[str, within("DESCRIPTION_BYTES")]
Command = Annotated[str, _FILLED, within("COMMAND_BYTES")]
Glob = Annotated[str, _FILLED, within("PATH_BYTES")]
RepositoryPath = Annotated[Glob, AfterValidator(_inside_repository)]
Ref = Annotated[Line, _FILLED, AfterValidator(_ref_name)]
Sha = Annotated[str, StringConstraints(pattern=_SHA)]
Digest = Annotated[str, StringConstraints(pattern=_DIGEST)]

Excerpt = Annotated[str, _cut_to(limits.FEEDBACK_BYTES)]
LogText = Annotated[str, _cut_to(4 * limits.LOG_CHUNK_BYTES)]
PatchText = Annotated[str, _cut_to(limits.DIFF_FILE_BYTES)]
