"""The manual says what the code does."""

import os
import re
import runpy
import shlex
import subprocess
from pathlib import Path

import click

from heyaira.cli import command_line
from heyaira.cli.task_files import read_plan, read_task
from tests.harness.stack import HEYAIRA

DOCS = Path(__file__).parents[2] / "docs"
FIRST_TASK = (DOCS / "first-task.md").read_text()


def test_the_first_task_runs_as_written_from_an_empty_home(unstarted):
    script = "".join(re.findall(r"```sh\n(.*?)```", FIRST_TASK, re.DOTALL))
    unstarted.home.policy.unlink()
    (Path(unstarted.env["HOME"]) / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    env = unstarted.env | {"PATH": os.pathsep.join([str(HEYAIRA.parent), os.environ["PATH"]])}

    ran = subprocess.run(["sh", "-ec", script], cwd=unstarted.folder, env=env, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr
    assert (unstarted.folder / "greeter/greet.sh").read_text() == 'echo "Hello, $1"\n'


def test_the_examples_that_need_a_provider_use_real_options():
    examples = re.findall(r"^\$ heyaira (.*)", FIRST_TASK.replace("\\\n", ""), re.MULTILINE)
    assert examples
    for name, *arguments in map(shlex.split, examples):
        command = command_line.get_command(click.Context(command_line), name)
        assert command.make_context(name, arguments).params["goal"]


def test_the_sample_files_are_valid():
    assert len(read_task(DOCS / "reference/task.toml", None)["criteria"]) == 2
    assert read_plan(DOCS / "reference/plan.toml")["tasks"][1]["after"] == ["model"]


def test_the_reference_is_current():
    pages = runpy.run_path(DOCS / "reference/generate.py")["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run ./dev python docs/reference/generate.py"
