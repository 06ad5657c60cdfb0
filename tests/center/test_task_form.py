import re

import pytest

from tests.center.reading import HTMX
from tests.server.world import BASE
from workflow.center.task.draft import Row
from workflow.models import Task
from workflow.protocol.contract import Limits
from workflow.protocol.requests import TaskTerms

TYPED = {
    "goal": "\nMake <it> add up.",
    "criterion_id": ["", "", ""],
    "criterion_kind": ["fails_at_base", "command", "review"],
    "criterion_text": ["cd billing\r\npytest -q", " ", "The manual says so."],
    "worker": "codex",
    "base": BASE,
    "idempotency_key": "once",
}


def test_sent_twice_the_form_makes_one_task(client, room):
    first, second = (client.post("/tasks/new", TYPED, headers=HTMX)["HX-Redirect"] for _ in range(2))
    task = room.get(Task.objects.get().pk)
    assert first == second == f"/tasks/{task.id}"
    assert (task.phase, task.profiles.worker.name) == ("queued", "codex")
    assert [c.command or c.description for c in task.criteria[:2]] == [
        "cd billing\npytest -q",
        "The manual says so.",
    ]
    assert Task.objects.get().asked.criteria[0].fails_at_base


@pytest.mark.parametrize(
    ("wrong", "field", "message"),
    [
        ({"worker": ""}, "worker", "Name the worker"),
        ({"verifier": "-"}, "verifier", "is a review"),
        ({"base": "a..b"}, "base", "Must be a branch"),
        ({"max_work_attempts": "many"}, "max_work_attempts", "valid integer"),
        ({"retry_on": "lease_expired"}, "retry_on", "never retried"),
        ({"documents": "a.md\r\n../b.md"}, "documents", "repository"),
        ({"criterion_held_out_ref": ["accept"]}, "criterion_text", "Held-out paths"),
        ({"after": "#999999"}, "after", "999999"),
        ({"place": "nowhere/shop"}, "place", "no node"),
        ({"criterion_text": ["true", "", "x" * 9000]}, "criterion_text", "DESCRIPTION_BYTES"),
    ],
)
def test_a_refusal_stands_beside_its_field_and_keeps_all_that_was_typed(client, room, wrong, field, message):
    page = client.post("/tasks/new", TYPED | wrong, headers=HTMX)
    assert page.status_code == 422
    assert re.findall(r'name="(\w+)"[^>]*aria-invalid', page.text) == [field]
    assert message in re.search('id="refused".*?</div>', page.text, re.S)[0]
    assert ">\n\nMake &lt;it&gt; add up.</textarea>" in page.text
    assert all(text.replace("\r", "") in page.text for text in (TYPED | wrong)["criterion_text"])
    assert not Task.objects.exists()


def test_a_task_saved_for_later_starts_from_the_same_form(client, room):
    path = client.post("/tasks/new", TYPED | {"later": "true"})["HX-Redirect"]
    assert Task.objects.get().node is None
    client.post(f"{path}/revise", TYPED)
    assert Task.objects.get().phase == "queued"


def test_the_form_sets_every_term_and_a_revision_changes_only_what_was_edited(client, room):
    options = {
        "documents": "a.md\r\n\r\n b.md",
        "result_files": "out.txt",
        "protected": "migrations/**",
        "guarded": "checks/**",
        "labels": "billing, urgent",
        "workdir": "api",
        "max_work_attempts": "3",
        "max_seconds": "5",
        "idle_seconds": "6",
        "check_seconds": "7",
        "max_tokens": "8",
        "max_cost_usd": "0.5",
        "auto_correct": "False",
        "retry_on": "agent_failed, agent_idle",
    }
    assert options.keys() == {*TaskTerms.model_fields, *Limits.model_fields, "labels"} - {
        "criteria",
        "limits",
    }
    extras = {"criterion_report": "r.xml", "criterion_held_out_ref": "more", "criterion_held_out_paths": "t/"}
    path = client.post("/tasks/new", TYPED | options | extras | {"later": "true"})["HX-Redirect"]
    before = Task.objects.get().asked
    assert (before.documents, before.limits.retry_on) == (["a.md", "b.md"], ["agent_failed", "agent_idle"])
    assert (before.criteria[0].report, before.criteria[0].held_out.paths) == ("r.xml", ["t/"])
    assert before.model_dump(exclude_defaults=True).keys() == TaskTerms.model_fields.keys()
    assert before.limits.model_dump(exclude_defaults=True).keys() == Limits.model_fields.keys()

    shown = client.get(f"{path}/revise").context
    rows = {f"criterion_{name}": [vars(row)[name] for row, _ in shown["rows"]] for name in vars(Row())}
    typed = shown["fields"] | rows | {"goal": "Better.", "max_seconds": "", "later": "true"}
    stale = client.post(f"{path}/revise", typed | {"version": 9})
    assert (stale.status_code, "Better." in stale.text, "not 9" in stale.text) == (422, True, True)
    assert client.post(f"{path}/revise", typed).status_code == 204
    task = Task.objects.get()
    assert (task.goal, task.labels) == ("Better.", ["billing, urgent"])
    limits = before.limits.model_copy(update={"max_seconds": Limits().max_seconds})
    assert task.asked.as_json() == before.model_copy(update={"limits": limits}).as_json()


def test_a_revision_keeps_what_no_field_can_spell(client, room):
    criteria = [{"id": "tests", "command": "make", "description": "It builds."}]
    task_id = room.start("Refunds", criteria=criteria, guarded=[])
    row = {"criterion_id": "tests", "criterion_kind": "command", "criterion_text": "make -j2"}
    typed = client.get(f"/tasks/{task_id}/revise").context["fields"] | row | {"verifier": "codex"}
    assert client.post(f"/tasks/{task_id}/revise", typed).status_code == 204
    room.pin()
    task = Task.objects.get()
    [criterion] = task.asked.criteria
    assert (criterion.command, criterion.description, task.asked.guarded) == ("make -j2", "It builds.", [])
    assert (task.contract.revision, task.contract.terms.verifier.name) == (2, "codex")
