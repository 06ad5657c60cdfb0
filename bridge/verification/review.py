"""A verifier agent's report: validated, and each reference that it cites resolved."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from bridge.errors import Blocked
from bridge.repository.objects import FOLDER
from bridge.shell import path_from
from bridge.verification.trees import Trees
from workflow.protocol import limits
from workflow.protocol.errors import BadInput
from workflow.protocol.reasons import Reason
from workflow.protocol.schema import load_json, parse
from workflow.protocol.text import clip
from workflow.protocol.verdict import CheckRun, CriterionResult, Evidence, Result


class Citation(BaseModel):
    path: str | None = None
    lines: Annotated[list[int], Field(max_length=2)] | None = None
    check: str | None = None


class Ruling(BaseModel):
    criterion: str
    result: Annotated[Result, BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)]
    feedback: str | None = None
    evidence: list[Citation] | None = None


class Report(BaseModel):
    """Other keys are ignored: nothing is taken from a report but its rulings."""

    results: list[Ruling]


def rulings_in(report: bytes, asked: list[str]) -> list[Ruling]:
    """Exactly one ruling for each criterion in `asked`, or the verdict is invalid."""
    try:
        rulings = parse(Report, load_json(report)).results
    except ValueError as error:
        raise _invalid(f"is not valid JSON: {error}") from None
    except BadInput as error:
        raise _invalid(f"is malformed: {error.message}") from None
    given = Counter(ruling.criterion for ruling in rulings)
    for fault, names in (
        ("has no result for", [name for name in asked if name not in given]),
        (
            "rules on a criterion that it was not asked to judge,",
            [name for name in given if name not in asked],
        ),
        ("has more than one result for", [name for name, times in given.items() if times > 1]),
        (
            "cites no evidence for its pass of",
            [r.criterion for r in rulings if r.result is Result.PASS and not r.evidence],
        ),
    ):
        if names:
            raise _invalid(f"{fault} '{names[0]}'")
    return rulings


class Sources:
    """What a verifier may cite: the candidate's files, those that it deleted, and the checks that ran."""

    def __init__(
        self, trees: Trees, candidate: str, base: str, workdir: str, checks: Mapping[str, CheckRun]
    ) -> None:
        self._trees, self._commits, self._workdir, self._checks = trees, (candidate, base), workdir, checks

    def resolve(self, ruling: Ruling) -> CriterionResult:
        cited = ruling.evidence or []
        evidence = [each for citation in cited for each in self._evidence(citation)]
        return CriterionResult(
            criterion=ruling.criterion,
            result=ruling.result,
            feedback=ruling.feedback or "",
            evidence=evidence[: limits.EVIDENCE_PER_CRITERION],
        )

    def _evidence(self, citation: Citation) -> list[Evidence]:
        evidence = [self._file(citation.path, citation.lines)] if citation.path else []
        if citation.check:
            if not (check := self._checks.get(citation.check)):
                raise _invalid(f"cites the check '{citation.check}', which did not run")
            evidence.append(Evidence(check=check.name, log_digest=check.log_digest))
        if not evidence:
            raise _invalid("has a piece of evidence with neither a path nor a check")
        return evidence

    def _file(self, cited: str, lines: list[int] | None) -> Evidence:
        # The agent starts in the workdir, so it may name a file from there.
        paths = [path_from(folder, cited) for folder in (".", self._workdir)]
        for commit, path in ((commit, path) for commit in self._commits for path in paths):
            if not (entry := self._trees.objects.entry(commit, path)):
                continue
            if not lines:
                return Evidence(path=path, blob=entry.id)
            content = b"" if entry.mode == FOLDER else self._trees.read(commit, path) or b""
            first, last, rows = lines[0], lines[-1], content.removesuffix(b"\n").split(b"\n")
            if not (content and 1 <= first <= last <= len(rows)):
                raise _invalid(
                    f"cites lines {first} to {last} of '{path}', which has {len(rows) if content else 0}"
                )
            excerpt = clip(
                b"\n".join(rows[first - 1 : last]).decode(errors="replace"), limits.CITED_LINES_BYTES
            )
            return Evidence(path=path, lines=(first, last), blob=entry.id, excerpt=excerpt)
        raise _invalid(f"cites '{cited}', which is not in the candidate")


def _invalid(fault: str) -> Blocked:
    return Blocked(Reason.INVALID_VERDICT, f"The verifier's report {fault}.")
