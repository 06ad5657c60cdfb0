import json

import pytest

from bridge.shell import programs_of
from bridge.verification.reach import reach_of

FILES = {
    "Makefile": "PY := uv run python\nall: unit\nunit: build\n\t@$(PY) -m \\\n pytest\n"
    "lint:\n\tsh tools/style\n",
    "web/package.json": json.dumps(
        {"scripts": {"pretest": "node build.js", "test": "npm run e2e", "e2e": "./drive"}}
    ),
    "web/build.js": "",
    "web/drive": "",
    "tools/style": "#!/bin/sh\n",
    "tools/all.sh": '#!/bin/sh\r\nset -eu\r\n"$(dirname "$0")/style"\r\n'
    "python app.py\r\npytest\r\nsh tools/all.sh\r\n",
    "tools/maybe.sh": "if command -v pytest; then pytest; else python -m unittest; fi\n",
    "check.py": "",
    "app.py": "",
}


def reach(command):
    return reach_of(command, ".", lambda path: FILES[path].encode() if path in FILES else None)


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("pytest -q", ["pytest"]),
        ("CI=1 npm test 2>&1 | tee log && /opt/lint .", ["npm", "tee", "/opt/lint"]),
        ("cd api; test -f a && [ -f b ] && echo 'x; y' \"a && b\" > out # c; d", []),
        ('./new.sh && bin/tool && $RUNNER && "$(which x)" && ~/bin/x', []),
        ("find . -exec wc {} ';' -o -exec wc {} \\;", ["find"]),
        ("ruff check || flake8", []),
        ("if command -v ruff; then ruff check; fi", []),
        ("for f in a b; do tool $f; done", []),
        ("{ for n in $(seq 3); do tool $n; done\n} && make", []),
        ("{ time while tool; do :; done; }; { case $x in a) tool;; esac; }", []),
        ("{ if tool; then :; fi; }", []),
        ("cc -o /tmp/t t.c && /tmp/t", ["cc"]),
        ("cat <<\\END >a\nsome text\nEND", ["cat"]),
        ("x=${y:-a b}; n+=1; make", ["make"]),
        ("! grep -r TODO .", []),
        ("same() { cmp a b; }; same", []),
        (". .venv/bin/activate && pytest", []),
        ("PATH=bin:$PATH tool", []),
        (".venv/bin/pytest -q", [".venv/bin/pytest"]),
        ("python3 -m venv .venv && .venv/bin/python test.py", ["python3"]),
        ("pip install ruff && ruff check", ["pip"]),
        ("python - <<'END'\nimport calc\nEND\nmake", ["python", "make"]),
        ("test $(( $(wc -l < a) + 1 )) = 3", []),
        ("echo 'never closed", []),
    ],
)
def test_only_programs_that_a_command_cannot_do_without_are_looked_for(command, programs):
    assert list(programs_of(command)) == programs


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        ".venv/bin/pytest -q | tail",
        "ruff check && python3.12 -X dev -m pytest",
        "uv run --with six --frozen pytest",
        "uv run python -m pytest",
        "poetry run coverage run -m pytest",
        "env A=1 timeout 60 pytest",
        "bash -ec 'cd api && pytest'",
        "make",
        "make -j 2 unit",
        "./tools/all.sh",
    ],
)
def test_pytest_is_found_behind_wrappers(command):
    assert reach(command).runs_pytest


@pytest.mark.parametrize(
    "command",
    [
        "grep pytest pyproject.toml",
        "command -v pytest",
        "pytest --version",
        "pytest --junitxml=own.xml",
        "PYTEST_ADDOPTS= pytest",
        "test -f a || pytest",
        "make lint",
        "sh tools/maybe.sh",
        "docker run image pytest",
    ],
)
def test_no_report_is_owed_where_pytest_may_not_write_ours(command):
    assert not reach(command).runs_pytest


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("python -u app.py", {"app.py"}),
        ("uv run app.py", {"app.py"}),
        ("python app.py | grep 5", set()),
        ("python app.py > out && cmp out wanted", set()),
        ('test "$(python app.py)" = 5', set()),
        ("python check.py | grep OK", {"check.py"}),
        ("ruff check app.py && grep add app.py && sh new.sh", set()),
        ("pytest -q app.py::test_a", {"app.py"}),
        ("python -m unittest app", {"app.py"}),
        ("pytest --doctest-modules app.py", set()),
        ("python -m check && python -m app", {"check.py"}),
        ("make lint", {"Makefile", "tools/style"}),
        ("cd web && npm test", {"web/build.js", "web/drive"}),
        ("bash tools/all.sh", {"tools/all.sh", "tools/style"}),
    ],
)
def test_a_script_is_a_check_unless_it_is_the_program_under_test(command, scripts):
    assert reach(command).scripts == scripts
