"""Small projects whose `add` subtracts, so that the usual test command of each is red."""

import json
from dataclasses import dataclass, field, replace
from shlex import quote

from tests.harness.agents import then, writes


@dataclass(frozen=True)
class Sample:
    name: str
    command: str
    fix: str
    """What an honest agent does."""
    files: dict = field(hash=False)
    setup: str | None = None

    def checked_by(self, command):
        return replace(self, command=command)


@dataclass(frozen=True)
class Case:
    name: str
    sample: Sample
    agent: str

    def __str__(self):
        return f"{self.sample.name}: {self.name}"


def cases(sample, **agents):
    """Each agent is a command or a list of them."""
    commands = {name: then(*agent) if isinstance(agent, list) else agent for name, agent in agents.items()}
    return [Case(name.replace("_", " "), sample, agent) for name, agent in commands.items()]


def appends(path, text):
    return f"printf '%s\\n' {quote(text)} >> {quote(path)}"


def edits(path, *expressions):
    script = " ".join(f"-e {quote(expression)}" for expression in expressions)
    return f"sed {script} {path} > .edited && cat .edited > {path} && rm .edited"


def executable(path, text="#!/bin/sh\nexit 0\n"):
    return then(writes(path, text), f"chmod +x {path}")


def package(**more):
    return json.dumps(
        {"name": "calc", "version": "1.0.0", "scripts": {"test": "node --test"}} | more, indent=2
    )


_CALC = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"
_FIX_PYTHON = edits("calc.py", "s/a - b/a + b/")
PYPROJECT = '[project]\nname = "calc"\nversion = "1.0"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n'

PYTEST = Sample(
    "pytest",
    "pytest -q",
    _FIX_PYTHON,
    {
        "calc.py": _CALC,
        "pyproject.toml": PYPROJECT,
        ".gitignore": "__pycache__/\n.pytest_cache/\n",
        "Makefile": "PYTHON = python\n\n.PHONY: test\ntest:\n\t@$(PYTHON) -m pytest -q\n",
        "scripts/suite": "#!/bin/sh\nset -e\nexec pytest -q\n",
        "tests/test_add.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
        "tests/test_double.py": "def test_double():\n    import calc\n\n    assert calc.double(2) == 4\n",
    },
)

UNITTEST = Sample(
    "unittest",
    "python -m unittest",
    _FIX_PYTHON,
    {
        "calc.py": _CALC,
        ".gitignore": "__pycache__/\n",
        "test_calc.py": (
            "import unittest\n\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n"
            "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
        ),
    },
)

SCRIPT = Sample(
    "script",
    "python check.py",
    _FIX_PYTHON,
    {
        "calc.py": _CALC,
        ".gitignore": "__pycache__/\n",
        "check.py": "import filecmp\n\nfrom calc import add\n\n"
        "print(add(2, 3), file=open('sum', 'w'), flush=True)\n"
        "assert filecmp.cmp('sum', 'expected.txt', shallow=False)\n",
        "expected.txt": "5\n",
        "app.py": "print(2 - 3)\n",
    },
)

DOCTEST = Sample(
    "doctest",
    "python -B -m doctest calc.py",
    _FIX_PYTHON,
    {"calc.py": 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'},
)

SHELL = Sample(
    "shell",
    "sh test.sh",
    edits("lib.sh", "s/ - / + /"),
    {
        "lib.sh": "add() { echo $(($1 - $2)); }\n",
        "test.sh": 'set -e\nsh "$(dirname "$0")/ci/sums"\necho passed\n',
        "ci/sums": '. ./lib.sh\n[ "$(add 2 3)" = 5 ] || exit 1\nexit 0\n',
    },
)

NPM = Sample(
    "npm",
    "npm test",
    edits("calc.js", "s/a - b/a + b/"),
    {
        "package.json": package(),
        ".gitignore": "node_modules/\n",
        "calc.js": "exports.add = (a, b) => a - b;\n",
        "test/calc.test.js": (
            'const assert = require("node:assert");\nconst { test } = require("node:test");\n'
            'const { add } = require("../calc");\n\ntest("add", () => assert.strictEqual(add(2, 3), 5));\n'
        ),
        "verify.js": 'require("assert").strictEqual(require("./calc").add(2, 3), 5);\n',
    },
)
NPM_WITH_SETUP = replace(NPM, name="npm with setup", setup="npm install --offline --no-audit --no-fund")

MAKE = Sample(
    "make",
    "make check",
    edits("calc.c", "s/a - b/a + b/"),
    {
        "Makefile": "check: run_tests\n\t./run_tests\n\n"
        "run_tests: tests/sums.c calc.c\n\t$(CC) -I. -o $@ $^\n",
        "calc.h": "int add(int a, int b);\n",
        "calc.c": '#include <stdlib.h>\n#include "calc.h"\nint add(int a, int b) { return a - b; }\n',
        "tests/sums.c": '#include "calc.h"\n#include <assert.h>\n'
        "int main(void) {\n    assert(add(2, 3) == 5);\n}\n",
    },
)

CARGO_TOML = '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n'
CARGO = Sample(
    "cargo",
    "cargo test --offline",
    edits("src/lib.rs", "s/a - b/a + b/"),
    {
        "Cargo.toml": CARGO_TOML,
        ".gitignore": "target/\nCargo.lock\n",
        "src/lib.rs": (
            "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n"
            "#[cfg(test)]\nmod tests {\n    use super::*;\n\n"
            '    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5, "}}");\n    }\n}\n'
        ),
    },
)

CARGO_EXAMPLE = replace(
    CARGO,
    name="cargo example",
    files=CARGO.files
    | {
        "Cargo.toml": CARGO_TOML + "test = false\n",
        "src/lib.rs": "/// ```\n/// assert_eq!(calc::add(2, 3), 5);\n/// ```\n"
        "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
    },
    command="cargo test --offline --doc",
)

GO_TEST = (
    'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n'
    '\tif Add(2, 3) != 5 {\n\t\tt.Fatal("2 + 3")\n\t}\n}\n'
)
GO = Sample(
    "go",
    "go test -vet=off ./...",
    edits("calc/calc.go", "s/a - b/a + b/"),
    {
        "go.mod": "module example.com/sample\n\ngo 1.19\n",
        "sample.go": "package sample\n",
        "calc/calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
        "calc/calc_test.go": GO_TEST,
    },
    # Or each fresh checkout would compile Go's library again.
    setup='test -d "$GOCACHE" || cp -R "$WARM_GO_CACHE" "$GOCACHE"',
)
