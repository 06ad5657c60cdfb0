import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from bridge.sandbox import caches
from bridge.sandbox.pruning import prune_caches, using_caches
from bridge.sandbox.toolchains import pyenv_choice
from tests.bridge.sandbox.machine import output_of, write
from workflow.protocol import limits
from workflow.protocol.phases import Purpose

PLANT = 'mkdir -p "$UV_CACHE_DIR"; echo {0} >> "$UV_CACHE_DIR/package"; touch "$UV_CACHE_DIR/{0}"'.format
LOOK = 'cd "$UV_CACHE_DIR"; ls; cat package'

SETUPTOOLS_FINDER = """
import sys
from importlib.machinery import PathFinder
MAPPING = {{"shop": "{0}/src/shop"}}
class Finder:
    def find_spec(name, path=None, target=None):
        return PathFinder.find_spec(name, [MAPPING[name].rpartition("/")[0]]) if name in MAPPING else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("overlay", [True, False])
def test_only_setup_at_the_base_warms_the_cache_of_verification(machine, monkeypatch, overlay):
    if not overlay:
        monkeypatch.setattr(caches, "_can_overlay", lambda *_: False)
    first, correction = machine.confine(), machine.confine()
    first.setup(PLANT("base"), at_base=True)
    assert output_of(first, f"{PLANT('worker')}; {LOOK}") == "base\npackage\nworker\nbase\nworker\n"
    correction.setup(PLANT("correction"), at_base=False)
    verification = machine.confine(purpose=Purpose.VERIFY)
    verification.setup(PLANT("candidate"), at_base=False)
    assert (
        output_of(verification, f'{PLANT("check")}; cat "$UV_CACHE_DIR/package"')
        == "base\ncandidate\ncheck\n"
    )
    assert output_of(machine.confine(purpose=Purpose.VERIFY), LOOK) == "base\npackage\nbase\n"
    assert output_of(machine.confine(), LOOK) == "correction\npackage\ncorrection\n"


@pytest.mark.parametrize(("style", "worktree"), [("path", "."), ("finder", "."), ("path", "linked")])
def test_checks_import_the_candidate_with_the_users_editable_environment(any_machine, style, worktree):
    tree = any_machine.repository / worktree
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tree / ".venv"], check=True)
    packages = next(tree.glob(".venv/lib/*/site-packages"))
    installs = {
        "path": {"shop.pth": f"{tree}/src\n"},
        "finder": {
            "shop.pth": "import __editable___shop",
            "__editable___shop.py": SETUPTOOLS_FINDER.format(tree),
        },
    }
    write(packages, {**installs[style], "runner.py": "import shop; print(shop.OWNER)"})
    write(
        tree,
        {"src/shop/__init__.py": "OWNER = 'user'", "src/deleted.py": "", "bin/tool": "#!/bin/sh\necho user"},
    )
    write(tree, {".venv/bin/runner": f"#!{tree}/.venv/bin/python\nimport runner"})
    candidate = {
        "src/shop/__init__.py": "OWNER = 'candidate'",
        "src/runner.py": "print('shadowed')",
        "bin/tool": "#!/bin/sh\necho candidate",
        "bin/runner": "#!/bin/sh\necho shadowed",
    }
    confinement = any_machine.confine(
        candidate, shell={"PATH": f"bin:{tree}/bin:{tree}/.venv/bin:/usr/bin:/bin"}
    )
    script = "runner; tool; python -c 'import deleted' 2>/dev/null || echo gone"
    assert output_of(confinement, script) == "candidate\ncandidate\ngone\n"


def test_an_allowed_variable_that_points_into_the_users_tree_points_into_the_checkout(any_machine):
    write(any_machine.repository, {"settings.toml": "user"})
    shell = {"SETTINGS": f"{any_machine.repository}/settings.toml", "PYTHONPATH": "src"}
    confinement = any_machine.confine({"settings.toml": "candidate "}, shell=shell, allowed=shell)
    assert output_of(confinement, 'cat "$SETTINGS"; echo "${PYTHONPATH#*:}"') == "candidate src\n"


def test_programs_that_setup_installs_are_on_path_but_committed_ones_are_not(machine):
    confinement = machine.confine({".venv/bin/ls": "#!/bin/sh\necho shadowed"})
    confinement.setup("mkdir -p node_modules/.bin; ln -s /bin/echo node_modules/.bin/jest", at_base=False)
    assert output_of(confinement, "jest ran; ls; cat node_modules/.gitignore") == "ran\nnode_modules\n*\n"


def test_a_check_finds_the_program_in_a_home_folder_that_setup_linked_to(machine):
    write(machine.user, {"envs/own/bin/tool": "#!/bin/sh\necho works\n"})
    tool = machine.user / "envs/own/bin/tool"
    command = f"{tool} && mkdir -p .venv/bin && ln -s {tool} .venv/bin/tool"
    confinement = machine.confine(setup_command=command)
    assert confinement.setup(command, at_base=True).exit.succeeded
    assert output_of(confinement, ".venv/bin/tool") == "works\n"


def test_a_cache_that_outgrows_its_first_size_is_emptied_once_nothing_uses_it(tmp_path, monkeypatch):
    def grow(cache, name):
        write(tmp_path / cache, {name: os.urandom(limits.MIB // 2).hex()})

    monkeypatch.setattr(limits, "PACKAGE_CACHE_BYTES", limits.KIB)
    with using_caches(tmp_path):
        grow("work", "needed")
        grow("verify", "needed")
    prune_caches(tmp_path, shutil.rmtree, used_since=0)
    with ThreadPoolExecutor() as pool, using_caches(tmp_path):
        for version in "123":
            grow("work", version)
        prune_caches(tmp_path, shutil.rmtree, used_since=time.time() + 60)
        assert wait([pool.submit(prune_caches, tmp_path, shutil.rmtree, 0)], timeout=0.5).not_done
        assert (tmp_path / "work/needed").exists()
    assert [(tmp_path / cache).exists() for cache in ("work", "verify")] == [False, True]


def test_pyenvs_choice_is_passed_on_unless_the_commit_makes_its_own(tmp_path):
    tree, checkout = tmp_path / "src/shop", tmp_path / "checkout"
    write(tmp_path, {"src/.python-version": "3.11\n"})
    assert pyenv_choice(tree, "api", checkout) == {"PYENV_VERSION": "3.11"}
    write(tree, {".python-version": "\ufeff# Mine\r\nshop\r\n\r\n3.12\r\n"})
    assert pyenv_choice(tree, "api", checkout) == {"PYENV_VERSION": "shop:3.12"}
    write(checkout, {".python-version": "3.13\n"})
    assert pyenv_choice(tree, "api", checkout) == {}
