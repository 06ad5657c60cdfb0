import os

from heyaira.stack.command import last_words


def findings(stack, **options):
    return {finding["subject"]: finding for finding in stack.cli_json("doctor", **options)["findings"]}


def test_each_problem_is_named_with_its_remedy(private_stack, tmp_path):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.9.5\n")
    (tmp_path / "git").chmod(0o755)
    stack = private_stack(env={"PATH": f"{tmp_path}:{os.defpath}"})
    stack.home.policy.write_text(
        f'[workspaces.shop]\npath = "{tmp_path}"\nruntimes = ["codex"]\n'
        + "".join(f'[runtimes.{name}]\nprogram = "{tmp_path}/none"\n' for name in ("codex", "gemini"))
    )
    found = findings(stack, exits=1)
    assert (found["git"]["state"], found["git"]["remedy"]) == ("problem", "Install Git 2.38 or newer.")
    assert (found["codex"]["state"], found["gemini"]["state"]) == ("problem", "note")
    assert found["stack"]["state"] == "note"


def test_a_crash_is_reported_by_its_error_alone():
    output = (
        'Starting\nTraceback (most recent call last):\n  File "x.py", line 1\n    boom()\nOSError: no room\n'
    )
    assert last_words(output) == "OSError: no room"
