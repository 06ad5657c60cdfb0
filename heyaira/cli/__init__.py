"""The `heyaira` command. A command's module is imported only when it runs, so that each starts quickly."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

import click

from heyaira.cli.exits import translated
from heyaira.cli.options import require_text

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each command's place under `heyaira.cli.commands`, and its line in the help.
SECTIONS = {
    "Start work": {
        "demo": ("demo:demo", "Watch wrong work be rejected, corrected and accepted."),
        "run": ("run:run", "Have an agent reach a goal in this repository, and prove it."),
        "plan": ("plan:plan", "Start many tasks that depend on each other."),
    },
    "Read": {
        "list": ("tasks:list_", "List tasks, newest first."),
        "show": ("tasks:show", "Show a task's criteria, attempts and next step."),
        "wait": ("wait:wait", "Follow a task until it comes to rest."),
        "logs": ("logs:logs", "Print what the agents and checks wrote."),
        "diff": ("diff:diff", "Print a task's change."),
        "receipt": ("receipt:receipt", "Print a signed receipt, or check one offline."),
    },
    "Act": {
        "retry": ("steer:retry", "Send a blocked or rejected task on."),
        "revise": ("steer:revise", "Change a task's goal, criteria or limits."),
        "cancel": ("steer:cancel", "Stop a task for good; its work is kept."),
        "merge": ("merge:merge", "Merge the accepted commit, or open a pull request."),
        "checkout": ("checkout:checkout", "Put a task's kept work in a new worktree."),
    },
    "The embedded stack": {
        "up": ("stack:up", "Start Postgres, Redis, the server and the local Bridge."),
        "down": ("stack:down", "Stop them."),
        "status": ("stack:status", "Show their addresses and processes."),
        "open": ("stack:open_", "Open the Work Center, logged in."),
        "doctor": ("doctor:doctor", "Say what is wrong on this machine, and how to mend it."),
        "backup": ("backup:backup", "Write the server's whole state to a file."),
        "restore": ("backup:restore", "Read it back."),
    },
    "Access": {
        "connect": ("connect:connect", "Set up an MCP client."),
        "login": ("login:login", "Point this command at a remote server."),
        "logout": ("login:logout", "Point it at the embedded stack again."),
        "token": ("token:token", "Create, list or revoke API tokens."),
        "user": ("teams:user", "Add or disable people."),
        "project": ("teams:project", "Add a project."),
        "member": ("teams:member", "Give people roles in a project."),
        "webhook": ("webhook:webhook", "Announce each task that comes to rest."),
        "node": ("node:node", "Add, list or revoke machines that run agents."),
        "bridge": ("bridge:bridge", "On such a machine: enrol, allow repositories, run."),
    },
    "Shell": {
        "completion": ("completion:completion", "Print the completion script for bash, zsh or fish."),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, attribute = COMMANDS[cmd_name][0].partition(":")
        command: click.Command = getattr(import_module(f"heyaira.cli.commands.{module}"), attribute)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            raise click.NoSuchCommand(args[0], possibilities=COMMANDS, ctx=ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(10), summary) for name, (_, summary) in section.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        names = [name for name in COMMANDS if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [CompletionItem(name, help=COMMANDS[name][1]) for name in names] + options

    def invoke(self, ctx: click.Context) -> None:
        # Inside click's own handler, which would turn Ctrl-C and a broken pipe into exit code 1.
        with translated(ctx.args):
            super().invoke(ctx)


@click.group("heyaira", cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="heyaira", message="heyaira %(version)s")
def command_line() -> None:
    """Coding agents do the work, a separate verifier judges the exact commit, and done is proved.

    \b
      heyaira demo
      heyaira run "Fix the rounding of totals" --check "pytest -q"
    """


def main() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed by the caller, as with `>&-`.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), "r+"))
    arguments = [*sys.argv[2:], "--help"] if sys.argv[1:2] == ["help"] else sys.argv[1:]
    with translated(arguments):
        for argument in arguments:
            require_text(argument, "The argument")
        sys.exit(command_line.main(arguments, "heyaira", standalone_mode=False))
