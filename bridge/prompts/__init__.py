"""What agents are told. The words are in the Jinja files beside this one."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from workflow.protocol import limits
from workflow.protocol.contract import Contract, Criterion
from workflow.protocol.node import Assignment
from workflow.protocol.text import clip, storable

if TYPE_CHECKING:
    from jinja2 import Environment


@dataclass(frozen=True)
class ShownCheck:
    name: str
    """As a verifier cites it: the criterion's id, or `ID@base` and the like."""
    command: str
    exit_code: int | None
    """None if it timed out."""
    output: str
    problem: str = ""
    """Why it did not pass."""


@dataclass(frozen=True)
class Review:
    """What a verifier agent is to judge, and what the Bridge has found already."""

    criteria: list[Criterion]
    checks: list[ShownCheck] = field(default_factory=list)
    changed_paths: list[str] = field(default_factory=list)
    guarded_edits: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    file: Path


@dataclass(frozen=True)
class Guidance:
    """A profile's standing instructions, as read at the base commit."""

    note: str = ""
    instructions: dict[str, str] = field(default_factory=dict)
    skills: list[Skill] = field(default_factory=list)


def worker_prompt(assignment: Assignment, guidance: Guidance, report_file: Path | None) -> str:
    """Without a `report_file`, the agent reports in its last message."""
    return _render(
        "worker.md.j2",
        contract=assignment.contract,
        criteria=worker_criteria(assignment.contract),
        feedback=feedback(assignment),
        guidance=guidance,
        report_file=report_file,
    )


def worker_criteria(contract: Contract) -> list[Criterion]:
    """The criteria as a worker may see them: a held-out one's command would name its files."""
    return [_without_command(each) if each.held_out else each for each in contract.criteria]


def _without_command(criterion: Criterion) -> Criterion:
    repeats_command = criterion.command is not None and criterion.command in criterion.description
    description = "Checks that you cannot see pass." if repeats_command else criterion.description
    return criterion.model_copy(update={"command": None, "report": None, "description": description})


def feedback(assignment: Assignment) -> str:
    """Why this work attempt is not the first; empty if it is."""
    briefing = assignment.briefing
    if not (briefing.rejected or briefing.blocker or briefing.notes or briefing.revised):
        return ""
    return _render("correction.md.j2", briefing=briefing, held_out=_held_out(assignment.contract)).strip()


def verifier_prompt(
    assignment: Assignment, review: Review, guidance: Guidance, report_file: Path | None, checkout: Path
) -> str:
    held_out = _held_out(assignment.contract)
    # The verifier's feedback reaches the worker, so it must not learn what the worker may not.
    checks = [
        replace(check, command="", output="", problem="")
        if check.name.partition("@")[0] in held_out
        else check
        for check in review.checks
    ]
    return _render(
        "verifier.md.j2",
        contract=assignment.contract,
        candidate=assignment.candidate,
        checkout=checkout,
        notes=assignment.briefing.notes,
        review=review,
        checks=checks,
        guidance=guidance,
        report_file=report_file,
        most_paths=limits.ITEMS_PER_LIST,
    )


def _held_out(contract: Contract) -> set[str]:
    return {criterion.id for criterion in contract.criteria if criterion.held_out}


def _quote(text: str) -> str:
    """Mark every line, so that no text can close its quotation and pose as an instruction."""
    return "\n".join(f"> {line}" for line in clip(text, limits.FEEDBACK_BYTES).strip("\n").splitlines())


def _duration(seconds: int) -> str:
    return f"{seconds // 60} minutes" if seconds >= 120 else f"{seconds} seconds"


def _render(template: str, **values: object) -> str:
    return storable(_environment().get_template(template).render(values))


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"quote": _quote, "duration": _duration}
    return environment
