import click
from click.shell_completion import get_completion_class

from heyaira.cli.output import say


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options in your shell.

    \b
      eval "$(heyaira completion bash)"    # in ~/.bashrc; likewise zsh
      heyaira completion fish > ~/.config/fish/completions/heyaira.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    say(completer(context.find_root().command, {}, "heyaira", "_HEYAIRA_COMPLETE").source())
