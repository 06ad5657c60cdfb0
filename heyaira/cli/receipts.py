"""Checking a receipt with no server: its signature, then what it says against a repository."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from heyaira.cli.repository import Repository
from workflow.protocol import limits
from workflow.protocol.errors import BadInput, HeyAiraError
from workflow.protocol.receipt import Acceptance, open_signed
from workflow.protocol.schema import load_json
from workflow.protocol.toml import read_text


class InvalidReceipt(HeyAiraError):
    code = "invalid_receipt"


def trusted_key(file: Path) -> Ed25519PublicKey:
    try:
        key = load_pem_public_key(read_text(file).encode())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise BadInput(f"{file} is not an Ed25519 public key in PEM format.", field="key")
    return key


def read_receipt(file: Path, key: Ed25519PublicKey) -> tuple[Acceptance, str]:
    """What `key` signed, and its digest. How an editor lays out the JSON is not part of a receipt."""
    with file.open("rb") as stream:
        data = stream.read(limits.RECEIPT_BYTES + 1)
    if len(data) > limits.RECEIPT_BYTES:
        raise InvalidReceipt(
            f"The file is larger than the limit RECEIPT_BYTES ({limits.RECEIPT_BYTES} bytes)."
        )
    try:
        document = load_json(data)
    except ValueError as error:
        hint = "A receipt is what `heyaira receipt show ID --json` prints."
        raise InvalidReceipt(f"The file is not valid JSON: {error}. {hint}") from None
    # The API hands out the envelope beside its digest.
    served = isinstance(document, dict) and document.keys() == {"digest", "envelope"}
    try:
        acceptance, digest = open_signed(document["envelope"] if served else document, key)
    except BadInput as error:
        raise InvalidReceipt(error.message) from None
    except ValueError:
        raise InvalidReceipt(
            "The key signed this, but not as a receipt of this version of HeyAira."
        ) from None
    if served and document["digest"] != digest:
        raise InvalidReceipt("The digest beside the envelope is not the envelope's.")
    return acceptance, digest


def check_against(acceptance: Acceptance, repository: Repository, commit: str | None) -> None:
    """The repository holds the accepted commit, and `commit`, if given, has exactly its files."""
    accepted = acceptance.candidate
    if repository.find(f"{accepted}^{{tree}}") != acceptance.tree:
        raise InvalidReceipt(f"{repository.root} does not hold the accepted commit {accepted[:12]}.")
    if commit and repository.find(f"{repository.commit(commit)}^{{tree}}") != acceptance.tree:
        raise InvalidReceipt(
            f"The files of '{commit}' differ from those of the accepted commit {accepted[:12]}."
        )
