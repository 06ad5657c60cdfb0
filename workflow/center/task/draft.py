"""What is typed into the task form, and the request that it stands for."""

from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from workflow.center.doors import as_typed, filled
from workflow.models import Task
from workflow.protocol.errors import HeyAiraError
from workflow.protocol.requests import CriterionInput

NO_VERIFIER = "-"
_FIELDS = ("goal", "title", "place", "base", "worker", "verifier", "after", "attempts", "protected")
_FIELD_OF = {"node": "place", "workspace": "place", "max_work_attempts": "attempts"}


@dataclass(frozen=True)
class Row:
    """One criterion: a `command`, one that `fails_at_base`, or a `review`."""

    id: str = ""
    kind: str = "command"
    text: str = ""


@dataclass(frozen=True)
class Draft:
    fields: dict[str, str]
    rows: list[Row]

    @classmethod
    def typed(cls, post: QueryDict) -> "Draft":
        columns = (post.getlist(f"criterion_{name}") for name in ("id", "kind", "text"))
        rows = [Row(name, kind, as_typed(text)) for name, kind, text in zip(*columns, strict=False)]
        return cls(filled(post, *_FIELDS), [row for row in rows if row.text.strip()])

    @classmethod
    def of(cls, task: Task) -> "Draft":
        asked = task.asked
        fields = {
            "goal": task.goal,
            "title": task.title,
            "attempts": str(asked.limits.max_work_attempts),
            "protected": "\n".join(asked.protected),
            "after": " ".join(map(str, task.parents.order_by("pk").values_list("pk", flat=True))),
        }
        if task.node and task.worker:
            fields["place"] = f"{task.node.name}/{task.workspace}"
            fields["worker"] = task.worker.name
            fields["verifier"] = task.verifier.name if task.verifier else NO_VERIFIER
        return cls(fields, [Row(c.id or "", _kind_of(c), c.command or c.description) for c in asked.criteria])

    def terms(self, standing: list[CriterionInput]) -> dict[str, Any]:
        """What the form does not show of a standing criterion, such as held-out files, stays as it is."""
        known = {criterion.id: criterion for criterion in standing}
        attempts = self.fields.get("attempts")
        return {
            "goal": self.fields.get("goal", ""),
            "title": self.fields.get("title", ""),
            "criteria": [_criterion(row, known.get(row.id)) for row in self.rows],
            "protected": [line for line in self.fields.get("protected", "").split("\n") if line.strip()],
            "limits": {"max_work_attempts": attempts} if attempts else {},
        }

    def dispatch(self, standing: "Draft") -> dict[str, Any]:
        """Only what differs, so that a revision keeps its pinned base."""
        changed = {name: self.fields.get(name, "").strip() for name in _FIELDS}
        changed = {name: text for name, text in changed.items() if text != standing.fields.get(name, "")}
        dispatch: dict[str, Any] = {n: changed[n] for n in ("base", "worker", "verifier") if changed.get(n)}
        if dispatch.get("verifier") == NO_VERIFIER:
            dispatch["verifier"] = None
        if changed.get("place"):
            dispatch["node"], _, dispatch["workspace"] = changed["place"].partition("/")
        if "after" in changed:
            dispatch["after"] = changed["after"].replace("#", " ").replace(",", " ").split()
        return dispatch


def beside_its_field(error: HeyAiraError) -> tuple[str | int, str]:
    """The form's field, a criterion's index or "form", and the message."""
    path = [part for part in (error.field or "").split(".") if part not in ("dispatch", "limits")] or [""]
    field = _FIELD_OF.get(path[0], path[0])
    message = error.message.removeprefix(f"{error.field}: ")
    message = message[:1].upper() + message[1:]
    if field == "criteria":
        return int(path[1]) if path[1:] and path[1].isdecimal() else field, message
    return (field, message) if field in _FIELDS else ("form", error.message)


def _kind_of(criterion: CriterionInput) -> str:
    return "fails_at_base" if criterion.fails_at_base else "command" if criterion.command else "review"


def _criterion(row: Row, standing: CriterionInput | None) -> dict[str, Any]:
    if row.kind == "review":
        return {"id": row.id or None, "description": row.text}
    kept = standing.as_json() if standing and standing.command else {"id": row.id or None}
    return kept | {"command": row.text, "fails_at_base": row.kind == "fails_at_base"}
