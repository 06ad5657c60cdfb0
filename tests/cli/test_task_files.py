"""A file reads the same however an editor saved it."""

import pytest

from heyaira.cli.task_files import read_plan, read_revision, read_task
from workflow.protocol import limits
from workflow.protocol.errors import BadInput, TooLarge

TASK = 'goal = """\nRéparer le café.\nZweite Zeile."""\n[[criteria]]\ncommand = "true"\n'
READ = {"goal": "Réparer le café.\nZweite Zeile.", "criteria": [{"id": "check-1", "command": "true"}]}


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (path := tmp_path / "task.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [TASK, "\ufeff" + TASK.replace("\n", "\r\n"), TASK.replace("\n", "\r"), f"\n \n{TASK}\n\n", TASK.strip()],
    ids=["clean", "windows", "cr", "blank lines", "no last newline"],
)
def test_every_usual_form_gives_the_same_request(saved, text):
    assert read_task(saved(text), None) == READ


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TASK.encode("cp1252"), "line 2 is not UTF-8"),
        (TASK.encode("utf-16"), "line 1 is not UTF-8"),
        (TASK + "command = 'twice'\n", "line 6"),
        (TASK.replace("goal", "Goal"), "Did you mean 'goal'?"),
        ("goal = " + "[" * 5000, "nested too deeply"),
        ('goal =\xa0"Add."', "line 1, column 7): 'goal =\\xa0"),
        ("", "goal: Field required"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_names_the_file_and_the_place(saved, data, message):
    with pytest.raises(BadInput) as refusal:
        read_task(path := saved(data), None)
    assert refusal.value.message.startswith(f"{path}: ")
    assert message in refusal.value.message


def test_a_file_past_the_limit_is_refused_by_its_name(saved):
    with pytest.raises(TooLarge, match="REQUEST_BYTES"):
        read_task(saved("#" * (limits.REQUEST_BYTES + 1)), None)


def test_a_revision_holds_only_what_the_file_says(saved):
    assert read_revision(saved("[limits]\nidle_seconds = 5\n")) == {"limits": {"idle_seconds": 5}}


def test_none_stands_for_no_verifier(saved):
    plan = read_plan(
        saved(f'[[tasks]]\nname = "a"\ndispatch.verifier = "none"\n{TASK}'.replace("[[c", "[[tasks.c"))
    )
    assert plan["tasks"][0]["dispatch"] == {"verifier": None}
