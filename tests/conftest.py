import pytest

from tests.harness import servers


@pytest.fixture(scope="session")
def postgres_server():
    with servers.running(servers.POSTGRES, fsync="off") as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with servers.running(servers.REDIS) as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(postgres_server, redis_server):
    """pytest-django calls this before it makes its database. Each xdist worker has its own servers."""
