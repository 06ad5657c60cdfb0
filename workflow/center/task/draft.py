"""What is typed into the task form, and the request that it stands for."""

import dataclasses
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from django.http import QueryDict

from workflow.center.fields import as_typed, filled, lines_in
from workflow.center.task.options import LIMITS, PLACEMENT, TERMS
from workflow.models import Task
from workflow.protocol.errors import HeyAiraError
from workflow.protocol.limits import ITEMS_PER_LIST
from workflow.protocol.requests import CriterionInput, TaskTerms

NO_VERIFIER = "-"
_FIELDS = ("goal", "place", "worker", "verifier", *(option.name for option in PLACEMENT + TERMS + LIMITS))
_FIELD_OF = {"node": "place", "workspace": "place"}
_USUAL: dict[str, Any] = TaskTerms().as_json() | TaskTerms().limits.as_json() | {"labels": []}


@dataclass(frozen=True)
class Row:
    """One criterion: a `command`, one that `fails_at_base`, or a `review`."""

    id: str = ""
    kind: str = "command"
    text: str = ""
    report: str = ""
    held_out_ref: str = ""
    held_out_paths: str = ""

    @classmethod
    def of(cls, criterion: CriterionInput) -> "Row":
        if not criterion.command:
            return cls(criterion.id or "", "review", criterion.description)
        kind = "fails_at_base" if criterion.fails_at_base else "command"
        held_out = (held.ref, "\n".join(held.paths)) if (held := criterion.held_out) else ()
        return cls(criterion.id or "", kind, criterion.command, criterion.report or "", *held_out)

    @property
    def has_extras(self) -> bool:
        return bool((self.report + self.held_out_ref + self.held_out_paths).strip())

    def criterion(self, standing: CriterionInput | None) -> dict[str, Any]:
        if self.kind == "review":
            return {"id": self.id or None, "description": self.text}
        held_out = {"ref": self.held_out_ref.strip(), "paths": lines_in(self.held_out_paths)}
        return {
            "id": self.id or None,
            "command": self.text,
            "description": standing.description if standing and standing.command else "",
            "fails_at_base": self.kind == "fails_at_base",
            "report": self.report.strip() or None,
            "held_out": held_out if any(held_out.values()) else None,
        }


@dataclass(frozen=True)
class Draft:
    fields: dict[str, str]
    rows: list[Row]

    @classmethod
    def typed(cls, post: QueryDict) -> "Draft":
        columns = (post.getlist(f"criterion_{column.name}") for column in dataclasses.fields(Row))
        rows = [Row(*map(as_typed, row)) for row in zip_longest(*columns, fillvalue="")]
        return cls(filled(post, *_FIELDS), [row for row in rows if row.text.strip() or row.has_extras])

    @classmethod
    def of(cls, task: Task) -> "Draft":
        asked = task.asked
        values = asked.as_json() | asked.limits.as_json() | {"labels": task.labels}
        fields = {
            "goal": task.goal,
            "title": task.title,
            "after": " ".join(map(str, task.parents.order_by("pk").values_list("pk", flat=True))),
        }
        for option in TERMS + LIMITS:
            if (value := values[option.name]) != _USUAL[option.name]:
                between = "\n" if option.lines else " "
                fields[option.name] = between.join(value) if isinstance(value, list) else str(value)
        if task.node and task.worker:
            fields["place"] = f"{task.node.name}/{task.workspace}"
            fields["worker"] = task.worker.name
            fields["verifier"] = task.verifier.name if task.verifier else NO_VERIFIER
        return cls(fields, [Row.of(criterion) for criterion in asked.criteria])

    def terms(self, standing: "Draft", criteria: list[CriterionInput]) -> dict[str, Any]:
        """An option that was cleared goes back to its default."""
        known, changed = {criterion.id: criterion for criterion in criteria}, self._changed(standing)
        values = {
            option.name: _value(option.name, option.lines, changed[option.name])
            for option in TERMS + LIMITS
            if option.name in changed
        }
        limits = {option.name: values.pop(option.name) for option in LIMITS if option.name in values}
        return values | {
            "goal": self.fields.get("goal", ""),
            "title": self.fields.get("title", ""),
            "criteria": [row.criterion(known.get(row.id)) for row in self.rows],
            "limits": limits,
        }

    def dispatch(self, standing: "Draft") -> dict[str, Any]:
        changed = self._changed(standing)
        dispatch: dict[str, Any] = {n: changed[n] for n in ("base", "worker", "verifier") if changed.get(n)}
        if dispatch.get("verifier") == NO_VERIFIER:
            dispatch["verifier"] = None
        if changed.get("place"):
            dispatch["node"], _, dispatch["workspace"] = changed["place"].partition("/")
        if "after" in changed:
            dispatch["after"] = _words(changed["after"].replace("#", " "))
        return dispatch

    def _changed(self, standing: "Draft") -> dict[str, str]:
        """A revision sends only these, so it keeps its pinned base and what a field cannot spell."""
        typed = {name: self.fields.get(name, "").strip() for name in _FIELDS}
        return {name: text for name, text in typed.items() if text != standing.fields.get(name, "").strip()}


def beside_its_field(error: HeyAiraError) -> tuple[str | int, str]:
    """The form's field, a criterion's index or "form", and the message."""
    path = [part for part in (error.field or "").split(".") if part not in ("dispatch", "limits")] or [""]
    field = _FIELD_OF.get(path[0], path[0])
    message = error.message.removeprefix(f"{error.field}: ")
    if path[2:] == ["held_out", "paths"]:
        message = f"give from 1 to {ITEMS_PER_LIST}, one a line."
    if path[2:3] in (["held_out"], ["report"]):
        message = f"{' '.join(path[2:4]).replace('_', '-')}: {message}"
    message = message[:1].upper() + message[1:]
    if field == "criteria":
        return int(path[1]) if path[1:] and path[1].isdecimal() else field, message
    return (field, message) if field in _FIELDS else ("form", error.message)


def _value(name: str, lines: bool, text: str) -> object:
    if not text:
        return _USUAL[name]
    return lines_in(text) if lines else _words(text) if name == "retry_on" else text


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()
