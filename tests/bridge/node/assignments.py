from uuid import uuid4

from workflow.protocol.contract import Contract, Limits, ProfileSnapshot
from workflow.protocol.node import Assignment


def contract(**fields):
    defaults = {
        "task": 1,
        "task_version": 1,
        "revision": 1,
        "project": "default",
        "goal": "Add.",
        "documents": [],
        "criteria": [],
        "node": "local",
        "workspace": "shop",
        "workdir": ".",
        "base": "0" * 40,
        "branch": "heyaira/1-add",
        "worker": ProfileSnapshot(name="claude", version=1, runtime="claude"),
        "verifier": None,
        "guarded": [],
        "protected": [],
        "result_files": [],
        "limits": Limits(),
        "policy": "sha256:" + "0" * 64,
    }
    return Contract(**defaults | fields)


def assignment(lease_seconds=300, **fields):
    terms = contract(**fields)
    return Assignment(
        attempt=uuid4(),
        fence=1,
        purpose="work",
        number=1,
        lease_seconds=lease_seconds,
        title="Add",
        contract=terms,
        contract_digest=terms.digest,
    )
