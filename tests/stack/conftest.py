import secrets

import psycopg
import pytest

from heyaira.stack.ports import free_port
from heyaira.stack.redis import Redis
from tests.harness.servers import running


@pytest.fixture
def external_servers(postgres_server, tmp_path):
    """A database whose owner is no superuser, and a Redis of its own, whose users the server sets."""
    redis = Redis(tmp_path / "redis", free_port(), secrets.token_hex())
    with running(redis), psycopg.connect(postgres_server.url, autocommit=True) as connection:
        connection.execute("CREATE ROLE tenant LOGIN PASSWORD 'p@ss word'")
        connection.execute("CREATE DATABASE external OWNER tenant")
        yield {
            "HEYAIRA_DATABASE_URL": f"postgresql://tenant:p%40ss%20word@127.0.0.1:{postgres_server.port}/external",
            "HEYAIRA_REDIS_URL": redis.url,
        }
        connection.execute("DROP DATABASE external WITH (FORCE)")
        connection.execute("DROP ROLE tenant")
