import psycopg
import pytest
import redis


def test_postgres_needs_its_password(postgres_server):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(postgres_server.url, password="wrong")


def test_postgres_folds_the_case_of_any_letter(postgres_server):
    with psycopg.connect(postgres_server.url) as connection:
        row = connection.execute("SELECT lower('ÉCOLE'), to_tsvector('simple', 'ÉCOLE')::text").fetchone()
    assert row == ("école", "'école':1")


def test_redis_needs_its_password(redis_server):
    assert redis.Redis.from_url(redis_server.url).ping()
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", redis_server.port).ping()
