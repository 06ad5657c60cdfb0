import pytest

from perf.faults.run import LEASE_SECONDS
from tests.harness.stack import Stack


@pytest.fixture(scope="package")
def fragile(tmp_path_factory):
    """One stack that these tests may break, each leaving it in working order."""
    env = {"HEYAIRA_PRIVATE_TARGETS": "127.0.0.1/32"}
    stack = Stack(tmp_path_factory.mktemp("fragile"), slots=10, lease_seconds=LEASE_SECONDS, env=env)
    try:
        yield stack.up()
    finally:
        stack.down()
