"""Receipts of a real stack's tasks, checked from a home that has no server."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from heyaira.cli.receipts import InvalidReceipt, read_receipt, trusted_key
from tests.harness.agents import FIXES, judges, then
from workflow.protocol.receipt import open_signed, sign


@pytest.fixture(scope="module")
def task(stack):
    check = 'sh test.sh && test -e set-up -a -z "$SPOIL"'
    return stack.run(check=check, verifier=judges(), policy={"setup": "touch set-up"}).wait()


@pytest.fixture(scope="module")
def receipt(stack, task, tmp_path_factory):
    file = tmp_path_factory.mktemp("receipt") / "receipt.json"
    file.write_text(stack.cli("receipt", "show", task.id, "--json").stdout)
    return file


@pytest.fixture
def offline(stack, tmp_path):
    def verify(file, *options, key=stack.home.receipt_key, exits=0, env=None):
        elsewhere = {"HEYAIRA_HOME": str(tmp_path / "home"), **(env or {})}
        return stack.cli(
            "receipt", "verify", file, *(["--key", key] if key else []), *options, env=elsewhere, exits=exits
        )

    return verify


def test_show_says_what_was_accepted(stack, task):
    shown = stack.cli("receipt", "show", task.id).stdout
    assert all(fact in shown for fact in (task.candidate.sha, task.receipt.digest, "✓ goal", "(snapshot)"))


def test_it_holds_under_this_homes_key(stack, task, receipt):
    checked = stack.cli_json("receipt", "verify", receipt)
    assert (checked["valid"], checked["digest"], checked["candidate"]) == (
        True,
        task.receipt.digest,
        task.candidate.sha,
    )


def test_the_envelope_lists_guarded_edits(stack):
    task = stack.run(then(FIXES, "echo '# Sums.' >> test.sh")).wait()
    envelope = stack.get(f"tasks/{task.id}/receipt")["envelope"]
    acceptance, _ = open_signed(envelope, trusted_key(stack.home.receipt_key))
    assert acceptance.verdict.guarded_edits == ["test.sh"]


def test_any_changed_byte_fails(stack, receipt, tmp_path):
    key, data, changed = trusted_key(stack.home.receipt_key), receipt.read_bytes(), tmp_path / "changed.json"
    for at in range(len(data)):
        changed.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        with pytest.raises(InvalidReceipt):
            read_receipt(changed, key)


def test_how_it_was_saved_does_not_matter(stack, task, receipt, tmp_path):
    key_file, saved = tmp_path / "key.pem", tmp_path / "saved.json"
    key_file.write_text(stack.home.receipt_key.read_text(), encoding="utf-8-sig", newline="\r\n")
    served = json.dumps(stack.get(f"tasks/{task.id}/receipt"))
    for text, encoding in (
        (receipt.read_text(), "utf-8-sig"),
        (receipt.read_text(), "utf-16"),
        (served, "ascii"),
    ):
        saved.write_text(text, encoding=encoding, newline="\r\n")
        assert read_receipt(saved, trusted_key(key_file))[1] == task.receipt.digest


def test_only_the_trusted_key_counts(stack, receipt, offline, tmp_path):
    acceptance, _ = read_receipt(receipt, trusted_key(stack.home.receipt_key))
    forger, forged = Ed25519PrivateKey.generate(), tmp_path / "forged.json"
    forged.write_text(json.dumps(sign(acceptance, forger)[0]))
    assert json.loads(offline(forged, "--json", exits=1).stdout)["valid"] is False
    (tmp_path / "key").write_bytes(
        forger.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    )
    assert read_receipt(forged, trusted_key(tmp_path / "key"))[0] == acceptance
    assert "--key" in offline(receipt, key=None, exits=2).stderr
    assert "not an Ed25519 public key" in offline(receipt, key=receipt, exits=2).stderr


def test_a_repository_must_hold_the_commit(stack, task, receipt, offline):
    assert "does not hold the accepted" in offline(receipt, "--repo", stack.repository().path, exits=1).stderr
    assert "differ" in offline(receipt, "--repo", task.repository.path, "--commit", "main", exits=1).stderr


def test_rerun_runs_setup_and_commands_in_a_clone(task, receipt, offline, tmp_path):
    task.repository.git("clone", "--no-local", ".", str(tmp_path / "clone"))
    rerun = (receipt, "--repo", tmp_path / "clone", "--rerun", "--commit", f"origin/{task.candidate.branch}")
    assert "Checked: signature, repository, commit, rerun." in offline(*rerun, env={"SPOIL": "1"}).stdout
    assert "'check-1' does not pass" in offline(*rerun, "--env", "SPOIL", env={"SPOIL": "1"}, exits=1).stderr
    assert not (tmp_path / "clone/set-up").exists()
