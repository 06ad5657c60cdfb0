"""Plants witnesses in source files. If that breaks a file, its watched run fails, which proves nothing."""

import ast
import re
from collections.abc import Callable, Iterator
from uuid import uuid4

from bridge.verification.suspects import Language

_LOAD = '__import__("runpy").run_path(__import__("os").environ["HEYAIRA_WITNESS"] + "/python.py")'


def in_test(language: Language, path: str, source: bytes) -> bytes:
    return _IN_TESTS[language](path, source) if language in _IN_TESTS else source


def in_suspect(language: Language, path: str, source: bytes) -> bytes:
    return _IN_SUSPECTS[language](path, source) if language in _IN_SUSPECTS else source


def in_command(command: str, languages: set[Language]) -> str:
    """A command can be a test itself: `python -c 'assert ...'`, or `. ./lib.sh && test ...`."""
    if Language.PYTHON in languages:
        command = re.sub(
            r"(?<![^\s;&|(/])python[\d.]*\s+-c\s", rf"""\g<0>'{_LOAD}["run_inline"]()' """, command
        )
    return _shell_test("", command.encode()).decode() if Language.SHELL in languages else command


def _python(path: str, source: bytes, *, is_test: bool) -> bytes:
    try:
        module = _with_watches(ast.parse(source), path, is_test)
        shebang = source.partition(b"\n")[0] if source.startswith(b"#!") else b""
        return shebang + b"\n" + ast.unparse(module).encode()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source


def _with_watches(module: ast.Module, path: str, is_test: bool) -> ast.Module:
    tests = list(_test_functions(module.body)) if is_test else []
    for function in tests:
        function.body = [_watched(function.body, '"test"')]
    if not is_test:
        kind = '"main" if __name__ == "__main__" else "import"'
    else:
        kind = '"file"' if tests or path.endswith("conftest.py") else '"test"'
    futures = [at for at, node in enumerate(module.body, 1) if getattr(node, "module", "") == "__future__"]
    head = max(futures, default=int(ast.get_docstring(module) is not None))
    loader = ast.parse(f'__heyaira_watch__ = {_LOAD}["Watch"]').body
    module.body[head:] = [*loader, _watched(module.body[head:] or [ast.Pass()], kind)]
    return module


def _test_functions(body: list[ast.stmt]) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Not inner functions or generators, which a test may leave unfinished."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _test_functions(node.body)
        elif (
            isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and node.name.startswith("test")
            and not any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node))
        ):
            yield node


def _watched(body: list[ast.stmt], kind: str) -> ast.stmt:
    (statement,) = ast.parse(f"with __heyaira_watch__({kind}, __file__): pass").body
    assert isinstance(statement, ast.With)
    statement.body = body
    return statement


def sources_code(script: bytes) -> bool:
    """Only such a script can be ended by other shell code."""
    return bool(re.search(rb"(^|[\s;&(])(\.|source)\s", script))


def _shell_test(path: str, source: bytes) -> bytes:
    if not sources_code(source):
        return source
    shebang, body = source.partition(b"\n")[::2] if source.startswith(b"#!") else (b"", source)
    marked = _marking_exits(body + b"\nexit", b"-")
    return b"%b\nheyaira_test=%b\n%b\n" % (shebang, uuid4().hex.encode(), marked)


def _marking_exits(source: bytes, mark: bytes) -> bytes:
    """The substitution expands to nothing and keeps `$?`, so each command does what it did."""
    leaves = b'[ -z "${heyaira_test-}" ] || echo "%b$heyaira_test" >> "$HEYAIRA_WITNESS/marks"' % mark
    commands = rb"(?m)(?:^|[;&|{)]|then|else|do)[ \t]*+(?:exit|exec)(?![\w=-])"
    return re.sub(commands, lambda found: b"%b $(s=$?; %b; exit $s)" % (found[0], leaves), source)


_RUST_GUARD = b"""
    extern crate std;
    struct HeyairaWatch;
    fn heyaira_mark(mark: &[u8]) {
        let path = std::path::Path::new(&std::env::var_os("HEYAIRA_WITNESS").unwrap()).join("marks");
        let mut file = std::fs::OpenOptions::new().create(true).append(true).open(path).unwrap();
        std::io::Write::write_all(&mut file, mark).unwrap();
    }
    impl Drop for HeyairaWatch { fn drop(&mut self) { heyaira_mark(b"-rust\\n") } }
    heyaira_mark(b"+rust\\n");
    let _heyaira_watch = HeyairaWatch;
"""


def _rust_tests(path: str, source: bytes) -> bytes:
    return re.sub(rb"#\[(?:\w++::)?test\b[^{;]{0,500}\{", lambda opening: opening[0] + _RUST_GUARD, source)


# `go test` passes that flag to the test binary itself, and a test that starts the binary again does not.
_GO_EXIT = b"""
func exit%(name)b(exit func(int)) func(int) {
    return func(code int) {
        for _, argument := range heyairaos.Args {
            if code == 0 && argument == "-test.paniconexit0" {
                heyairaos.WriteFile(heyairaos.Getenv("HEYAIRA_WITNESS")+"/marks", []byte("!\\n"), 0o600)
            }
        }
        exit(code)
    }
}
"""


def _go_suspect(path: str, source: bytes) -> bytes:
    name = uuid4().hex.encode()
    source = re.sub(rb"(?<![\w.])(?:\w+\.)Exit\b", rb"exit%b(\g<0>)" % name, source)
    source = re.sub(rb"(?m)^package\s+\w+", rb'\g<0>; import heyairaos "os"', source, count=1)
    return source + _GO_EXIT % {b"name": name}


_C_PRELUDE = b"""#include <stdio.h>
#include <stdlib.h>
static void heyaira_mark(const char *mark) {
    char path[4096];
    FILE *file;
    snprintf(path, sizeof path, "%s/marks", getenv("HEYAIRA_WITNESS"));
    if ((file = fopen(path, "a"))) { fputs(mark, file); fclose(file); }
}
static void heyaira_end(void *unused) { (void) unused; heyaira_mark("-c\\n"); }
__attribute__((constructor(101))) static void heyaira_begin(void) { heyaira_mark("+c\\n"); }
"""


def _c_test(path: str, source: bytes) -> bytes:
    guard = rb"\g<0> int heyaira_watch __attribute__((cleanup(heyaira_end), unused)) = 0;"
    planted, mains = re.subn(rb"\bint\s+main\s*\([^)]{0,200}\)\s*\{", guard, source)
    return (
        _C_PRELUDE + re.sub(rb"(?<![\w:.])exit\s*\(", b"heyaira_end(0), exit(", planted) if mains else source
    )


Plant = Callable[[str, bytes], bytes]
_IN_TESTS: dict[Language, Plant] = {
    Language.PYTHON: lambda path, source: _python(path, source, is_test=True),
    Language.SHELL: _shell_test,
    Language.RUST: _rust_tests,
    Language.C: _c_test,
}
_IN_SUSPECTS: dict[Language, Plant] = {
    Language.PYTHON: lambda path, source: _python(path, source, is_test=False),
    Language.SHELL: lambda path, source: _marking_exits(source, b"?"),
    Language.GO: _go_suspect,
}
