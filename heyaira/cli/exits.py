"""Exit codes, and the one place where an error becomes a line and a code."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import NoReturn

import click

from heyaira.cli.output import one_line, print_json, tell
from workflow.protocol.errors import BadInput, HeyAiraError, Unavailable


class Exit(IntEnum):
    OK = 0
    """Success. For `run` and `wait`: the task is done, or with `--detach`, dispatched."""
    NOT_DONE = 1
    """The task came to another rest, or a receipt or `doctor` check failed."""
    REFUSED = 2
    """Bad input, or a refusal."""
    UNREACHABLE = 3
    """The server cannot be reached."""
    TIMED_OUT = 124
    """`--timeout` passed. The task goes on."""
    INTERRUPTED = 130
    """Ctrl-C. The task goes on."""
    BROKEN_PIPE = 141
    """The reader of the output went away."""


@contextmanager
def translated(arguments: Sequence[str]) -> Iterator[None]:
    as_json = "--json" in arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        yield
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        sys.exit(Exit.REFUSED)
    except click.ClickException as error:
        _fail(BadInput(_in_words(error)), as_json)
    except HeyAiraError as error:
        _fail(error, as_json)
    except (KeyboardInterrupt, click.Abort):
        sys.exit(Exit.INTERRUPTED)
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain about the same pipe.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(Exit.BROKEN_PIPE)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        _fail(BadInput(cause, code="system_error"), as_json)


def _in_words(error: click.ClickException) -> str:
    message = error.format_message()
    if message.startswith("Got unexpected extra argument"):
        message += ". A value of several words needs quotes."
    context = error.ctx if isinstance(error, click.UsageError) else None
    return f"{message} See `{context.command_path} --help`." if context else message


def _fail(error: HeyAiraError, as_json: bool) -> NoReturn:
    hint = " Use --project, or set HEYAIRA_PROJECT." if error.message.startswith("Name a project") else ""
    tell(f"heyaira: {one_line(error.message)}{hint}")
    if as_json:
        print_json(error.as_json())
    sys.exit(Exit.UNREACHABLE if isinstance(error, Unavailable) else Exit.REFUSED)
