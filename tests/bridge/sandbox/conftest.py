import pytest

from bridge.sandbox.probe import NO_SANDBOX, find_sandbox
from tests.bridge.sandbox.machine import Machine


@pytest.fixture(scope="session")
def sandbox():
    found = find_sandbox()
    assert not found.problem
    return found


@pytest.fixture
def machine(tmp_path, sandbox, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return Machine(tmp_path, sandbox)


@pytest.fixture(params=["sandboxed", "unsandboxed"])
def any_machine(request, machine):
    if request.param == "unsandboxed":
        machine.sandbox = NO_SANDBOX
    return machine
