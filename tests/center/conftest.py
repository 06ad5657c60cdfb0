import pytest

from tests.center.browsing import chromium
from tests.center.showroom import Showroom


@pytest.fixture
def room(db, client):
    """`client` is logged in as its owner."""
    room = Showroom()
    client.force_login(room.owner.user)
    return room


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
