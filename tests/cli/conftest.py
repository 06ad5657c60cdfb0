import pytest

from tests.harness.stack import Stack


@pytest.fixture
def unstarted(tmp_path):
    """A home in which nothing has run. It is stopped afterwards in case a command wrongly started it."""
    home = Stack(tmp_path)
    yield home
    if home.home.stack.exists():
        home.down()


@pytest.fixture
def repository(stack):
    return stack.repository()
