import click
import pytest

from heyaira.cli import COMMANDS, command_line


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
