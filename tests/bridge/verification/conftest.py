import importlib.util
import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """An environment with pytest alone: with our own plug-ins, each sample's run would take seconds."""
    folder = tmp_path_factory.mktemp("python")
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        shutil.copytree(Path(importlib.util.find_spec(name).origin).parent, packages / name)
        for record in Path(pytest.__file__).parents[1].glob(f"{name}-*.dist-info"):
            shutil.copytree(record, packages / record.name)
    shutil.copy(importlib.util.find_spec("py").origin, packages)
    (folder / "bin/pytest").write_text(
        f"#!{folder}/bin/python\nimport pytest\nraise SystemExit(pytest.main())\n"
    )
    (folder / "bin/pytest").chmod(0o755)
    # A sandbox cannot write bytecode here, so one run outside leaves it.
    subprocess.run(
        [folder / "bin/pytest", "--junitxml=warm.xml", "bin"], cwd=folder, env={}, capture_output=True
    )
    return folder


@pytest.fixture
def toolchains(bare_python, monkeypatch):
    """Tasks get the PATH of the process that dispatches them."""
    monkeypatch.setenv("PATH", f"{bare_python}/bin{os.pathsep}{os.environ['PATH']}")
