"""`list`, `show`, `logs` and `diff`."""

import os
import pty
import re
import subprocess

import pytest

from tests.harness.agents import FIXES, reports, then, writes
from tests.harness.stack import HEYAIRA

# Clear the screen, set the title, write the clipboard, move up, reorder; and markup that rich would act on.
HOSTILE = "\x1b[2J\x1b]0;title\x07\x1b]52;c;aGk=\x07\x9b1A\u202e[bold red]mark[/nothing]"


@pytest.fixture(scope="module")
def done(stack):
    return stack.run(agent=then(FIXES, writes("docs/é.txt", "one\r\ntwo"), "seq 50000")).wait()


def on_a_terminal(stack, *arguments, until=None, then=None):
    screen, terminal = pty.openpty()
    env = stack.env | {"TERM": "xterm-256color", "COLUMNS": "200", "LANG": "C.UTF-8"}
    with subprocess.Popen([HEYAIRA, *map(str, arguments)], stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        seen = b""
        with os.fdopen(screen, "rb", buffering=0) as reader:
            try:
                while data := reader.read(65536):
                    seen += data
                    if until and until.encode() in seen:
                        then()
            except OSError:  # Linux's way to say that the other end has closed.
                pass
    return seen.decode()


def test_list_filters_and_pages(stack, done):
    second = stack.run(repository=done.repository, title="Zweite\nZeile").wait()
    first_page = stack.cli("list", "--workspace", done.workspace, "--limit", "1")
    assert first_page.stdout.splitlines()[1].split()[:2] == [str(second.id), "done"]
    assert first_page.stdout.endswith("Zweite Zeile\n")

    cursor = first_page.stderr.split()[-1]
    rest = stack.cli_json("list", "--workspace", done.workspace, "--cursor", cursor)
    assert ([task["id"] for task in rest["tasks"]], rest["next"]) == ([done.id], None)


def test_diff_is_a_patch_that_git_applies(stack, done, tmp_path):
    with (patch := tmp_path / "patch").open("wb") as file:
        subprocess.run([HEYAIRA, "diff", str(done.id)], stdout=file, env=stack.env, check=True)
    copy = stack.repository()
    copy.git("apply", "--index", str(patch))
    assert copy.git("write-tree") == done.repository.git("rev-parse", f"{done.candidate.sha}^{{tree}}")
    assert [file["path"] for file in stack.cli_json("diff", done.id)["files"]] == ["add.sh", "docs/é.txt"]


def test_logs_give_all_output_and_a_closed_pipe_ends_them_quietly(stack, done):
    chunks = stack.cli_json("logs", done.id, "--stream", "agent")["chunks"]
    assert "".join(chunk["text"] for chunk in chunks).split() == [str(n) for n in range(1, 50001)]

    with stack.spawn("logs", done.id) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_an_unknown_task_is_a_refusal(stack):
    assert stack.cli_json("show", 10**9, exits=2)["code"] == "not_found"


def test_list_and_show_import_nothing_heavy(stack, done):
    for arguments in (["list"], ["show", done.id]):
        imports = stack.cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        loaded = {line.split("|")[-1].strip().split(".")[0] for line in imports.splitlines()}
        assert "click" in loaded
        assert not loaded & {"django", "pydantic", "rich", "urllib3", "celery", "bridge"}


def test_an_agents_words_never_act_on_the_terminal(stack, gate):
    agent = then(writes("said", HOSTILE + "\n"), "cat said", gate.command, reports(question=HOSTILE))
    task = stack.run(agent=agent, title=HOSTILE)

    live = "│ \\x1b]0;title"
    screens = [on_a_terminal(stack, "wait", task.id, "--timeout", 120, until=live, then=gate.open)]
    screens += [on_a_terminal(stack, command, task.id) for command in ("show", "logs", "diff")]
    screens += [on_a_terminal(stack, "list", "--workspace", task.workspace)]

    ours = re.compile(r"\x1b\[[0-9;]*m|\x1b\[\?25[lh]|\x1b\[2K|\x1b\[1A")
    for screen in screens:
        assert "[bold red]mark[/nothing]" in screen
        assert not re.search("[\x1b\x07\x9b\u202e]", ours.sub("", screen))
