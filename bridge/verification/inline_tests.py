"""Tests inside source files: Rust's unit tests, and examples in Rust's and Python's documentation."""

import ast
import posixpath
import re

from bridge.verification.reach import Read

# An agent writes what these read, so none may backtrack far.
_RUST_TEST = re.compile(
    rb"^(?:#\[[^\]\n]{0,200}+\]\s?){0,9}?#\[(?:cfg\((?:all\()?|\w++::)?test\b", re.MULTILINE
)
_RUST_TOKEN = re.compile(
    rb"""//[^\n]*|/\*.*?(?:\*/|\Z)|\br(\#{0,9})".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])'|[{}\[\];]""",
    re.DOTALL,
)
_RUST_BLINDS_TESTS = re.compile(rb"#!\[cfg\([^\n]*|macro_rules!\s*+(?:assert\w*|panic)\b")
_RUST_EXAMPLE = re.compile(rb"^[ \t]*+//[/!] ?```.*?^[ \t]*+//[/!] ?```", re.MULTILINE | re.DOTALL)
_RUST_MODULE = re.compile(rb"^((?:#\[[^\]\n]{0,200}+\]\s?){0,9})(?:pub\S{0,20} )?mod (\w++);", re.MULTILINE)
_RUST_TEST_NAME = re.compile(rb"#\[(?:\w++::)?test\b[^{;]{0,500}?fn (\w+)")


def with_tests_of(path: str, *, code: bytes, checks: bytes) -> bytes:
    """`code`, with the tests that `checks`, another version of the file, holds."""
    if path.endswith(".py"):
        lost = [text for text in _python_examples(checks) if text not in code]
        return code + b"".join(b"\n\ndef _example_%d():\n    %b\n" % each for each in enumerate(lost))
    if set(_RUST_BLINDS_TESTS.findall(code)) - set(_RUST_BLINDS_TESTS.findall(checks)):
        return checks
    (rest, ours), (_, theirs) = _split_rust(code), _split_rust(checks)
    lost = [
        re.sub(rb"(?m)^[ \t]*//.", b"///", text) for text in _RUST_EXAMPLE.findall(checks) if text not in code
    ]
    examples = b"".join(
        b"\n%b\n#[cfg(doctest)]\npub struct Example%d;\n" % (text, at) for at, text in enumerate(lost)
    )
    if ours == theirs:
        return code + examples
    return (
        b"%b\n\n%b\n%b" % (rest.rstrip(), b"\n\n".join(theirs), examples)
        if theirs
        else rest.rstrip() + b"\n" + examples
    )


def drops_tested_module(path: str, base: Read, candidate: Read, changed: list[str]) -> bool:
    """Whether a Rust file no longer declares a module as it did, unless that module's tests just moved."""

    def declared(source: bytes | None) -> set[tuple[bytes, bytes]]:
        modules = _RUST_MODULE.findall(source or b"")
        return {(name, attributes if b"cfg" in attributes else b"") for attributes, name in modules}

    def tests(read: Read, files: list[str]) -> set[bytes]:
        return {
            name
            for file in files
            if file.endswith(".rs")
            for name in _RUST_TEST_NAME.findall(read(file) or b"")
        }

    folders = (posixpath.dirname(path), path.removesuffix(".rs"))
    files = [
        posixpath.join(folder, name.decode() + ending)
        for name, _ in declared(base(path)) - declared(candidate(path))
        for folder in folders
        for ending in (".rs", "/mod.rs")
    ]
    return bool(
        files and tests(base, files) - tests(candidate, [each for each in changed if each not in files])
    )


def _python_examples(source: bytes) -> list[bytes]:
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    lines = source.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    texts = (
        b"".join(lines[node.lineno - 1 : node.end_lineno]).strip()
        for node in nodes
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )
    return [text for text in texts if b">>> " in text]


def _split_rust(source: bytes) -> tuple[bytes, list[bytes]]:
    """The source without its top-level test items, and those items."""
    rest, items, at = bytearray(), [], 0
    while start := _RUST_TEST.search(source, at):
        depth, end = 0, len(source)
        for token in _RUST_TOKEN.finditer(source, start.start()):
            depth += (token[0] in (b"{", b"[")) - (token[0] in (b"}", b"]"))
            if depth == 0 and token[0] in (b"}", b";"):
                end = token.end()
                break
        rest += source[at : start.start()]
        items.append(source[start.start() : end])
        at = end
    return bytes(rest) + source[at:], items
