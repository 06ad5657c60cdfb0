import pytest

from perf.faults.run import breakable_stack


@pytest.fixture(scope="package")
def fragile(tmp_path_factory):
    """One stack that these tests may break, each leaving it in working order."""
    stack = breakable_stack(tmp_path_factory.mktemp("fragile"), 10, HEYAIRA_PRIVATE_TARGETS="127.0.0.1/32")
    try:
        yield stack.up()
    finally:
        stack.down()
