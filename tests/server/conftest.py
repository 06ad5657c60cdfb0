import pytest

from tests.server.world import World


@pytest.fixture
def world(db):
    return World()


@pytest.fixture
def committed_world(transactional_db):
    """For tests with several connections, or with something to happen on commit."""
    return World()
