import json
import tempfile
from pathlib import Path

import psutil


def test_the_demo_rejects_corrects_and_accepts_and_leaves_nothing_behind(unstarted):
    with tempfile.TemporaryDirectory() as temporary:
        foreign = {"HEYAIRA_URL": "shop://", "HEYAIRA_DATABASE_URL": "shop://"}
        ran = unstarted.cli("demo", "--json", env=foreign | {"TMPDIR": temporary})

        assert list(Path(temporary).iterdir()) == []
        folders = [process.info["cwd"] or "" for process in psutil.process_iter(["cwd"])]
        assert [folder for folder in folders if folder.startswith(temporary)] == []

    task = json.loads(ran.stdout)
    assert task["phase"] == "done"
    assert [attempt["outcome"] for attempt in task["attempts"]] == ["candidate", "verdict"] * 2
    assert task["profiles"]["worker"]["name"] == "synthetic-worker"
    assert "rejected" in ran.stderr
    assert "+    share, left_over = divmod(cents, people)" in ran.stderr
    assert [path.name for path in unstarted.home.path.iterdir()] == ["bridge.toml"]
