import re

import pytest

from tests.center.reading import HTMX
from tests.server.world import BASE
from workflow.models import Task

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
        ({"attempts": "many"}, "attempts", "valid integer"),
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


def test_a_revision_keeps_what_the_form_does_not_show(client, room):
    hidden = {"id": "hidden", "command": "make accept", "held_out": {"ref": "accept", "paths": ["accept/"]}}
    task_id = room.start("Refunds", criteria=[hidden], documents=["a.md"], limits={"max_seconds": 5})
    room.pin()
    typed = {
        "goal": "Better.",
        "criterion_id": ["hidden", ""],
        "criterion_kind": ["command", "command"],
        "criterion_text": ["make accept -j2", "make lint"],
        "place": f"{room.node}/shop",
        "worker": "claude",
        "verifier": "codex",
        "attempts": "3",
    }
    stale = client.post(f"/tasks/{task_id}/revise", typed | {"version": 9})
    assert (stale.status_code, "Better." in stale.text, "not 9" in stale.text) == (422, True, True)
    assert client.post(f"/tasks/{task_id}/revise", typed).status_code == 204
    room.pin()

    terms = Task.objects.get().contract.terms
    assert (terms.revision, terms.goal, terms.verifier.name, terms.documents) == (
        2,
        "Better.",
        "codex",
        ["a.md"],
    )
    assert (terms.limits.max_seconds, terms.limits.max_work_attempts) == (5, 3)
    assert (terms.criteria[0].command, terms.criteria[0].held_out.paths) == ("make accept -j2", ["accept/"])
