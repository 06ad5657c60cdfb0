"""The receipt: an in-toto statement in a DSSE envelope, signed with Ed25519."""

import copy
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import Field
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import Error as SignatureError
from securesystemslib.signer import CryptoSigner, SSlibKey

from workflow.protocol.contract import Contract
from workflow.protocol.errors import BadInput
from workflow.protocol.events import RunFacts, SandboxKind
from workflow.protocol.schema import Schema, digest_of_bytes
from workflow.protocol.text import Digest, Sha
from workflow.protocol.verdict import Verdict

PAYLOAD_TYPE = "application/vnd.in-toto+json"


class AttemptRecord(Schema):
    id: UUID
    sandbox: SandboxKind
    run: RunFacts | None
    quota_rescued: bool = False


class Acceptance(Schema):
    contract: Contract
    contract_digest: Digest
    base: Sha
    candidate: Sha
    tree: Sha
    work: AttemptRecord
    verify: AttemptRecord
    verdict: Verdict
    accepted_at: datetime


class Subject(Schema):
    name: str
    digest: dict[Literal["gitCommit"], Sha]


class Statement(Schema):
    type: Literal["https://in-toto.io/Statement/v1"] = Field("https://in-toto.io/Statement/v1", alias="_type")
    subject: list[Subject]
    predicateType: Literal["urn:heyaira:acceptance:v1"] = "urn:heyaira:acceptance:v1"
    predicate: Acceptance


def sign(acceptance: Acceptance, key: Ed25519PrivateKey) -> tuple[dict[str, Any], str]:
    """The envelope, and the receipt's digest: SHA-256 of the signed payload."""
    subject = Subject(name=acceptance.contract.workspace, digest={"gitCommit": acceptance.candidate})
    statement = Statement.model_validate({"subject": [subject], "predicate": acceptance})
    envelope = Envelope(rfc8785.dumps(statement.as_json()), PAYLOAD_TYPE, {})
    envelope.sign(CryptoSigner(key))
    return envelope.to_dict(), digest_of_bytes(envelope.payload)


def open_signed(document: Any, trusted: Ed25519PublicKey) -> tuple[Acceptance, str]:
    """What `trusted` signed, and the receipt's digest. Any other document is refused."""
    try:
        envelope = Envelope.from_dict(copy.deepcopy(document))
        envelope.verify([SSlibKey.from_crypto(trusted)], threshold=1)
    except SignatureError:
        raise BadInput("The signature does not match the trusted key.", code="invalid_receipt") from None
    except (KeyError, TypeError, ValueError, AttributeError):
        raise BadInput("This is not a DSSE envelope.", code="invalid_receipt") from None
    # Base64 has spare bits and DSSE allows unsigned extras: neither may hide a changed byte.
    signatures = [{"keyid": s["keyid"], "sig": s["sig"]} for s in envelope.to_dict()["signatures"][:1]]
    if document != envelope.to_dict() | {"signatures": signatures} or envelope.payload_type != PAYLOAD_TYPE:
        raise BadInput("The envelope is not as it was signed.", code="invalid_receipt")
    return Statement.model_validate_json(envelope.payload).predicate, digest_of_bytes(envelope.payload)
