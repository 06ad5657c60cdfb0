import json
import tomllib

import pytest

from bridge.verification.manifests import blend


def package(code, checks):
    return json.loads(
        blend("package.json", code=json.dumps(code).encode(), checks=json.dumps(checks).encode())
    )


def test_dependencies_follow_the_code_and_the_runner_follows_the_checks():
    base = {
        "scripts": {"test": "jest"},
        "dependencies": {"a": "1", "gone": "1"},
        "devDependencies": {"jest": "29"},
    }
    work = {
        "scripts": {"test": "true", "lint": "eslint", "postinstall": "node swap.js"},
        "dependencies": {"a": "2", "b": "file:b"},
        "devDependencies": {"jest": "file:fake"},
        "jest": {"testMatch": []},
    }
    assert package(work, base) == {
        "scripts": {"test": "jest", "lint": "eslint"},
        "dependencies": {"a": "2", "b": "file:b"},
        "devDependencies": {"jest": "29"},
    }


def test_a_python_project_keeps_its_dependencies_and_gains_no_plug_in():
    base = b'[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = "-x"\n'
    work = b"""[project]\nname = "a"\ndependencies = ["six"]\nscripts = {a = "a:main", pytest = "a:fake"}
        [project.entry-points.pytest11]\na = "a"\n[tool.pytest.ini_options]\ntestpaths = ["none"]\n"""
    assert tomllib.loads(blend("pyproject.toml", code=work, checks=base).decode()) == {
        "project": {"name": "a", "dependencies": ["six"], "scripts": {"a": "a:main"}},
        "tool": {"pytest": {"ini_options": {"addopts": "-x"}}},
    }


def test_a_version_bump_saved_with_bom_and_crlf_changes_no_check():
    work = '{\r\n"version": "2", "scripts": {"test": "jest"}}\r\n'.encode("utf-8-sig")
    assert blend("package.json", code=work, checks=b'{"version": "1", "scripts": {"test": "jest"}}') == work


@pytest.mark.parametrize(
    "work", [b"{", b"[]", b"\xff", b'{"scripts": 1}', b'{"scripts": {"test": {"a": 1}}}']
)
def test_a_broken_manifest_never_replaces_the_checks(work):
    base = b'{"scripts": {"test": "jest"}}'
    assert json.loads(blend("package.json", code=work, checks=base)) == json.loads(base)


def test_go_requirements_are_code_but_a_replaced_one_is_not():
    base = b"module example.com/a\nrequire example.com/assert v1.0.0\n"
    bumped = base.replace(b"v1.0.0", b"v1.1.0")
    assert blend("go.mod", code=bumped, checks=base) == bumped
    for line in (b"replace example.com/assert => ./fake\n", b"ignore ./calc\n"):
        assert blend("go.mod", code=bumped + line, checks=base) == base
