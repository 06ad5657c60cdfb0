"""The task form's folded fields, each under its name in a request."""

from dataclasses import dataclass

from workflow.protocol.contract import Limits

_USUAL = Limits()


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    hint: object = ""
    """What leaving it blank means, or what goes in."""
    lines: bool = False
    choices: dict[str, str] | None = None


PLACEMENT = [
    Option("title", "Title", "The goal's first line"),
    Option("base", "Base", "As pinned, else HEAD"),
    Option("after", "After tasks", "Their numbers"),
]
TERMS = [
    Option("documents", "Documents to read", "One path a line", lines=True),
    Option("result_files", "Files to produce", "One path a line", lines=True),
    Option("protected", "Protected paths", "One .gitignore pattern a line", lines=True),
    Option("guarded", "Guarded paths", "The usual tests and their set-up", lines=True),
    Option("labels", "Labels", "One a line", lines=True),
    Option("workdir", "Working folder", "The repository's top"),
]
LIMITS = [
    Option("max_work_attempts", "Work attempts", _USUAL.max_work_attempts),
    Option("max_seconds", "Seconds for an agent run", _USUAL.max_seconds),
    Option("idle_seconds", "Seconds of silence", _USUAL.idle_seconds),
    Option("check_seconds", "Seconds for a command", _USUAL.check_seconds),
    Option("max_tokens", "Tokens for an agent run", "No limit"),
    Option("max_cost_usd", "Dollars for an agent run", "No limit"),
    Option("auto_correct", "Rejected work", choices={"": "Is corrected at once", "False": "Waits for me"}),
    Option("retry_on", "Retry by itself on", "Such as provider_unavailable"),
]
FOLDS = {"More options": PLACEMENT + TERMS, "Limits": LIMITS}
