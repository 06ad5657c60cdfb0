import sys

import click
import pytest

from heyaira.cli import COMMANDS, command_line
from heyaira.cli.output import folded


@pytest.mark.parametrize("name", COMMANDS)
def test_each_listed_command_loads_under_its_name_and_has_help(name):
    command = command_line.get_command(click.Context(command_line), name)
    assert command.name == name
    assert command.help


@pytest.mark.parametrize(
    ("words", "offered"),
    [("heyaira re", ["receipt", "retry", "revise", "restore"]), ("heyaira run --ch", ["--check"])],
)
def test_completion(unstarted, words, offered):
    env = {"_HEYAIRA_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert unstarted.cli(env=env).stdout.split() == [f"plain,{word}" for word in offered]


def test_the_completion_script_asks_by_that_variable(unstarted):
    assert "_HEYAIRA_COMPLETE=bash_complete" in unstarted.cli("completion", "bash").stdout


def test_help_is_a_word_too(unstarted):
    assert unstarted.cli("help", "node", "add").stdout.startswith("Usage: heyaira node add ")


def test_a_long_line_is_folded_between_words_on_a_terminal_alone(monkeypatch):
    line = "The commands do not pass merely because sha256:0123456789abcdef0123456789 was edited."
    monkeypatch.setenv("COLUMNS", "32")
    assert folded(line, 2) == line
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert folded(line, 2).split("\n  ") == [
        "The commands do not pass",
        "merely because",
        "sha256:0123456789abcdef0123456789",
        "was edited.",
    ]
