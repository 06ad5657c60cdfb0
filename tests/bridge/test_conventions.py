import pytest

from bridge.conventions import usual_check, usual_setup
from tests.bridge.sandbox.machine import write

NPM = "npm install --no-audit --no-fund --prefer-offline"
PNPM = "pnpm install --no-frozen-lockfile --prefer-offline"
PACKAGE = '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}}'
PROJECT = '[project]\nname = "shop"\n[dependency-groups]\ndev = ["pytest"]\n'
EXTRA = '[project]\nname = "shop"\n[project.optional-dependencies]\ntest = ["pytest"]\ndev = ["ruff"]\n'


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch):
    monkeypatch.setenv("PATH", "")
    for name in ("VIRTUAL_ENV", "CONDA_DEFAULT_ENV"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("as_saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        ({}, None, None),
        ({"pyproject.toml": PROJECT, "uv.lock": ""}, "uv sync", "uv run pytest"),
        ({"pyproject.toml": EXTRA, "uv.lock": ""}, "uv sync --extra test", "uv run pytest"),
        (
            {"pyproject.toml": EXTRA, "poetry.lock": ""},
            "(poetry install -n --extras test || (poetry lock -n && poetry install -n --extras test))",
            "poetry run pytest",
        ),
        (
            {"pyproject.toml": EXTRA},
            "python3 -m venv .venv && .venv/bin/pip install -q -e '.[test]' pytest",
            "pytest",
        ),
        ({"tests/test_a.py": "import unittest"}, None, "python3 -m unittest discover -s tests"),
        ({"test_a.py": "def test_a(): pass"}, None, "pytest"),
        ({"manage.py": ""}, None, "python3 manage.py test"),
        ({"package.json": PACKAGE, "package-lock.json": ""}, NPM, "npm test"),
        ({"package.json": PACKAGE}, f"{NPM} --no-package-lock", "npm test"),
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, PNPM, "pnpm test"),
        ({"package.json": PACKAGE, "yarn.lock": ""}, "yarn install", "yarn test"),
        (
            {"package.json": '{"packageManager": "npm@11"}', "yarn.lock": "", "package-lock.json": ""},
            NPM,
            None,
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified && exit 1"}}'}, None, None),
        ({"package.json": "[not json", "pyproject.toml": "project = 3"}, None, None),
        ({"Cargo.toml": "", "Cargo.lock": ""}, "cargo fetch", "cargo test"),
        ({"Makefile": "all:\ntest: all\n"}, None, "make test"),
    ],
)
def test_setup_and_check_follow_the_repositorys_files(tmp_path, as_saved, files, setup, check):
    write(tmp_path, {name: as_saved(text) for name, text in files.items()})
    assert (usual_setup(tmp_path), usual_check(tmp_path)) == (setup, check)


def test_a_monorepos_subfolder_uses_its_own_project_and_the_nearest_lock_file(tmp_path):
    files = {"package.json": "{}", "pnpm-lock.yaml": "", "web/package.json": PACKAGE, "tool/go.mod": ""}
    write(tmp_path, {**files, "my api/pyproject.toml": PROJECT, "my api/uv.lock": ""})
    found = {name: (usual_setup(tmp_path, name), usual_check(tmp_path, name)) for name in ("web", "my api")}
    assert found == {"web": (PNPM, "pnpm test"), "my api": ("(cd './my api' && uv sync)", "uv run pytest")}
    assert usual_setup(tmp_path, "tool").startswith("(cd ./tool && go mod download")
    assert usual_check(tmp_path, "tool") == "go test ./..."


def test_an_active_environment_stands_in_for_a_missing_lock_file(tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", "/somewhere")
    write(tmp_path, {"pyproject.toml": EXTRA})
    assert (usual_setup(tmp_path), usual_check(tmp_path)) == (None, "pytest")
