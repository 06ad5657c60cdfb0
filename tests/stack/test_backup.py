import json
import zipfile

import pytest

from heyaira.stack.preparation import stamp_file
from tests.harness.stack import Stack


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A stopped home with one accepted task, backed up while it ran. One more task came afterwards."""
    stack = Stack(tmp_path_factory.mktemp("origin"))
    try:
        stack.accepted = stack.up().run().wait()
        stack.backup = stack.folder / "state.zip"
        stack.cli("backup", "state.zip")
        stack.later = stack.post("tasks", goal="Made after the backup")
        stack.down()
        yield stack
    finally:
        stack.down()


def test_backup_is_private_and_never_overwrites(origin):
    assert origin.backup.stat().st_mode & 0o777 == 0o600
    assert "exists" in origin.cli("backup", origin.backup, exits=2).stderr


@pytest.mark.parametrize("damage", [lambda data: data[:-100], lambda data: data[:3000] + b"??" + data[3002:]])
def test_damaged_backup_is_refused(origin, tmp_path, damage):
    (tmp_path / "damaged.zip").write_bytes(damage(origin.backup.read_bytes()))
    assert "damaged" in origin.cli("restore", tmp_path / "damaged.zip", "--replace", exits=2).stderr


def test_restore_replaces_only_when_asked_and_a_new_home_carries_on_from_what_it_kept(origin, private_stack):
    origin.down()
    assert "--replace" in origin.cli("restore", origin.backup, exits=2).stderr
    kept = origin.cli_json("restore", origin.backup, "--replace")["replaced_state"]
    assert origin.up().request("GET", f"tasks/{origin.later['id']}").status == 404
    assert "heyaira down" in origin.cli("restore", origin.backup, "--replace", exits=2).stderr

    new = private_stack()
    new.cli("restore", kept)
    assert new.up().task(origin.later["id"]).goal == "Made after the backup"
    assert new.task(origin.accepted.id).receipt == origin.accepted.receipt
    assert new.home.receipt_key.read_text() == origin.home.receipt_key.read_text()
    assert new.run().wait().phase == "done"


def test_upgrade_backs_up_first_and_a_downgrade_is_refused(origin):
    origin.up().down()
    stamp = stamp_file(origin.home)
    other = json.loads(stamp.read_text()) | {"schema": "that of another version"}
    stamp.write_text(json.dumps(other | {"version": "999"}))
    assert "written by HeyAira 999" in origin.cli("up", "--detach", exits=2).stderr
    stamp.write_text(json.dumps(other))
    said = origin.cli("up", "--detach").stderr
    (backup,) = origin.home.backups.glob("*-before-upgrade.zip")
    assert str(backup) in said
    assert zipfile.ZipFile(backup).read("database.dump").startswith(b"PGDMP")
    assert origin.task(origin.accepted.id).phase == "done"
