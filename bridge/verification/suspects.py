"""Spots new lines of code that could end a test run early or hide its failure.

A match proves nothing, and most are honest: it only earns the candidate a watched run.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping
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
_ENDS = rb"(?i:exit)|\b(?:exec[lv]?p?e?|eval)\b"
_PYTHON_REACHES_IN = rb"""
    \b(?:_?pytest|unittest|atexit|_exit|ctypes|builtins|importlib|__import__|posix|signal|fork|exec|eval)\b
    | excepthook | \b(?:[gs]etattr|vars)\((?:os|sys) | \bsys\.(?:modules|set\w+|_getframe|exit\s*=) | __del__
"""
_SUSPICIOUS = dict.fromkeys(Language, _ENDS) | {
    Language.PYTHON: rb"%b | %b | \bquit\b | ^[\w.]+\(" % (_ENDS, _PYTHON_REACHES_IN),
    Language.JAVASCRIPT: _ENDS
    + rb"""|\bprocess\b(?!\.(?:env|argv|std|cwd)) | ['":]assert\b | \bFunction\(""",
}
_STEERS_RUNNER = {
    Language.PYTHON: rb"^(?:def\s+load_tests\b|(?:load_tests|pytestmark|pytest_plugins)\s*=)",
    Language.GO: rb'["`]-{0,2}test\.(?:run|skip|list|count)\b',
    Language.C: rb"\#\s*(?:define|undef)\s+(?:NDEBUG|assert|main)\b",
}
_NAMES_TESTS = dict.fromkeys(Language, rb"""\b(?:conf)?tests?[/_.'"]""")


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def suspicious(path: str, base: Read, candidate: Read) -> bool:
    return _gains(_SUSPICIOUS, path, base, candidate)


def could_hide_failure(path: str, base: Read, candidate: Read) -> bool:
    return _gains({Language.PYTHON: _PYTHON_REACHES_IN}, path, base, candidate)


def names_tests(path: str, base: Read, candidate: Read) -> bool:
    return _gains(_NAMES_TESTS, path, base, candidate)


def steers_runner(path: str, base: Read, candidate: Read) -> bool:
    """Whether the file now picks which tests run, or switches assertions off: that is configuration."""
    return _gains(_STEERS_RUNNER, path, base, candidate)


def _gains(patterns: Mapping[Language, bytes], path: str, base: Read, candidate: Read) -> bool:
    if (language := language_of(path)) is None or language not in patterns:
        return False
    pattern = re.compile(patterns[language], re.VERBOSE)

    def matching(content: bytes | None) -> Counter[bytes]:
        return Counter(filter(pattern.search, (content or b"").splitlines()))

    now = matching(candidate(path))
    return bool(now and now - matching(base(path)))
