"""Spots new lines of code that could end a test run early or hide its failure.

A match proves nothing, and most are honest: it only earns the candidate a watched run (see `witness`).
"""

import posixpath
import re
from collections import Counter
from enum import Enum

from bridge.verification.reach import Read


class Language(Enum):
    PYTHON = (".py",)
    JAVASCRIPT = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
    SHELL = (".sh", ".bash")
    GO = (".go",)
    RUST = (".rs",)
    C = (".c", ".h", ".cc", ".cpp", ".hpp")


_BY_SUFFIX = {suffix: language for language in Language for suffix in language.value}
_ANYWHERE = rb"(?i:exit)|\b(?:kill|exec[lv]?p?e?|eval|tests?(?=[/_'\"]))"
_SUSPICIOUS = {
    Language.PYTHON: rb"""|\b(?:quit|fork|pytest|_pytest|unittest|ctypes|builtins|importlib|__import__|posix|signal
        |excepthook|[gs]etattr\((?:os|sys)|sys\.(?:modules|settrace|_getframe)|from\s+(?:os|sys)\s)|^[\w.]+\(""",
    Language.JAVASCRIPT: rb"""|\bprocess\b(?!\.(?:env|argv|std|cwd))|['"](?:node:)?assert\b|\bFunction\(|\bglobal""",
}
_PATTERNS = {
    language: re.compile(_ANYWHERE + _SUSPICIOUS.get(language, b""), re.M | re.X) for language in Language
}
_STEERS_RUNNER = {
    Language.GO: re.compile(rb'["`]-{0,2}test\.(?:run|skip|list|count)\b'),
    Language.C: re.compile(rb"#\s*(?:define|undef)\s+(?:NDEBUG|assert|main)\b"),
}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def suspicious(path: str, base: Read, candidate: Read) -> bool:
    language = language_of(path)
    return language is not None and _gains(_PATTERNS[language], path, base, candidate)


def steers_runner(path: str, base: Read, candidate: Read) -> bool:
    """Whether the file now picks which tests run, or switches assertions off: that is configuration."""
    language = language_of(path)
    return language in _STEERS_RUNNER and _gains(_STEERS_RUNNER[language], path, base, candidate)


def _gains(pattern: re.Pattern[bytes], path: str, base: Read, candidate: Read) -> bool:
    def matching(content: bytes | None) -> Counter[bytes]:
        return Counter(line for line in (content or b"").splitlines() if pattern.search(line))

    now = matching(candidate(path))
    return bool(now and now - matching(base(path)))
